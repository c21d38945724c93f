"""The two ways to make a study: files and the simulator."""
