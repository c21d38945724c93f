"""Power readings, from any layout to half-hourly MW."""
