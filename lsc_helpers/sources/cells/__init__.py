"""Tables as people save them, and the numbers, times and ids in their cells."""
