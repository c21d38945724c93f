"""One network's readings and what is known about them."""
