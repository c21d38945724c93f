"""The largest input that is accepted. Each limit is checked before the memory for it is taken."""

MAX_SUBSTATIONS = 10_000
MAX_YEARS = 40
MAX_READINGS = 1_000_000_000
MAX_FILES = 200_000
MAX_TEXT_BYTES = 16_000_000_000
MAX_JSON_LETTERS = 500_000_000
MAX_SHEET_CELLS = 100_000_000
