"""Rebuilds the models that the screen ships: `make models`."""
