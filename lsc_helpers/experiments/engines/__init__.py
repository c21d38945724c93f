"""Generators hidden behind a substation's meter."""
