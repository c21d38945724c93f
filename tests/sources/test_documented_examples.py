import csv
import io
import re
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from lsc_helpers.sources.check import check_study
from lsc_helpers.sources.keys import PowerKeys, StudyKeys
from lsc_helpers.sources.load import load_study

PAGE = (Path(__file__).parents[2] / "docs" / "your-data.md").read_text(encoding="utf-8")
EXAMPLES = [
    dict(re.findall(r"^\*\*([^*\n]+)\*\*\n```\w+\n(.*?)```", text, re.S | re.M))
    for text in re.split(r"(?=\*\*study\.yml\*\*)", PAGE)[1:]
]


def as_excel_would(cell):
    if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d", cell):
        return datetime.fromisoformat(cell)
    return int(cell) if cell.isdigit() else cell or None


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: list(example)[-2])
def test_example_reads_as_shown(example, folder):
    *files, (result, shown) = example.items()
    for name, text in files:
        if ", sheet " in name:
            book, sheet = name.split(", sheet ")
            folder.workbook(book, {sheet: [list(map(as_excel_would, row)) for row in csv.reader(io.StringIO(text))]})
        else:
            folder.write(name, pd.read_csv(io.StringIO(text)) if name.endswith(".parquet") else text)
    study = load_study(folder.path / "study.yml")
    if result == "Closures as read":
        assert study.closures.to_csv(index=False, date_format="%Y-%m-%d %H:%M", lineterminator="\n") == shown
        assert check_study(folder.path)[1] == 0
    else:
        expected = pd.read_csv(io.StringIO(shown), index_col="time", parse_dates=True).tz_localize("UTC")
        pd.testing.assert_frame_equal(study.power.head(len(expected)), expected, check_dtype=False, check_freq=False)


def test_page_has_every_example_and_key():
    assert len(EXAMPLES) == 11
    assert [key for key in [*StudyKeys.model_fields, *PowerKeys.model_fields] if f"`{key}`" not in PAGE] == []
