"""One column of a time-series file that is no part of a study, such as a metered generator's output."""

from pathlib import Path

import pandas as pd

from lsc_helpers.sources.cells.table import Source
from lsc_helpers.sources.findings import Findings
from lsc_helpers.sources.keys import PowerKeys
from lsc_helpers.sources.power.read import read_power
from lsc_helpers.study.model import Study


def read_record(path: str | Path, column: str, study: Study) -> pd.Series:
    """The column in MW on the study's half-hours, with NaN where the file has no reading.

    It is read like a power file, but faults are not masked: a generator may hold one output for days.
    """
    path = Path(path).expanduser()
    keys = PowerKeys(files=(str(path),), value=(column,), id=column, negative_import=False)
    readings, _ = read_power([(Source(None, keys, [path], study.timezone, Findings()), keys)])
    return readings[column].reindex(study.times)
