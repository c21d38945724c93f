"""A seeded network that returns its truth."""
