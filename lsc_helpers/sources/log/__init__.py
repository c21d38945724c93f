"""The switching log, from a plain table or a control-room workbook to closures."""
