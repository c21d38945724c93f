"""What belongs to one notebook alone: a module or folder for each."""
