import gzip
import io
import textwrap

import pandas as pd
import pytest
import yaml
from openpyxl import Workbook

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.check import check_study
from lsc_helpers.sources.load import load_study

TWO_READINGS = "time,Alder,Birch\n2024-01-15T00:00Z,1,3\n2024-01-15T00:30Z,2,4\n"


class Folder:
    """A study folder. Its power is `power.csv`, two readings of Alder and Birch, unless a test says otherwise."""

    def __init__(self, path):
        self.path = path
        self.write("power.csv", TWO_READINGS)

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_parquet(index=False) if name.endswith(".parquet") else content.to_csv(index=False)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        file.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return file

    def workbook(self, name, sheets):
        buffer = io.BytesIO()
        book = Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(buffer)
        return self.write(name, buffer.getvalue())

    def study_file(self, **keys):
        return self.write("study.yml", yaml.safe_dump({"timezone": "Europe/London", "power": "power.csv", **keys}))

    def load(self, **keys):
        return load_study(self.study_file(**keys))

    def check(self, **keys):
        return check_study(self.study_file(**keys), detail=True)

    def power(self, content=None, zone="Europe/London", **keys):
        if content is not None:
            self.write("power.csv", content)
        return self.load(timezone=zone, power={"files": "power.csv", **keys}).power

    def refusal(self, content=None, **keys):
        """The one-line reason for which the power is refused."""
        with pytest.raises(LscError) as refused:
            self.power(content, **keys)
        assert "\n" not in str(refused.value)
        return str(refused.value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
