"""Expected power: what a substation would read with no shift."""
