"""Lasting change: the steps in each substation's daily level, the projects that they make, and current power."""
