"""`python -m lsc_helpers` is `lsc`."""

from lsc_helpers.cli import run

raise SystemExit(run())
