"""What the models read about each proposed event. `screening/columns.py` says what each feature means."""
