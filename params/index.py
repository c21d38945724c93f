"""The types and limits of the values in index.yml."""

from pydantic import PositiveInt

from lsc_helpers import NotebookParameters


class Parameters(NotebookParameters):
    substations_shown: PositiveInt
