"""The alarm audit: how many alarms are real, judged by the switching log."""
