"""The published detectors and the statistics that they share."""
