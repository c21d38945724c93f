"""The copies of notebooks 02 and 04 that `lsc init` made up to 0.3.0 import this name from here."""

from lsc_helpers.pages.study_labels import study_labels

__all__ = ["study_labels"]
