"""From ranked events and decisions to restored demand, changes and files."""
