"""`lsc download-nz`: the Electricity Authority's public monthly files, as a study."""

import os
import re
import sys
from datetime import date
from http import HTTPStatus
from pathlib import Path

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.sources.download import Unreachable, download
from lsc_helpers.sources.starter import TEMPLATES, copy_if_absent
from lsc_helpers.sources.study_file import STUDY_FILE_NAME

PUBLISHER_URL = "https://emidatasets.blob.core.windows.net/publicdata/Datasets/Wholesale/Metered_data/Grid_export"
FIRST_MONTH = "2024-01"


def download_months(folder: Path, url: str | None = None, first: str | None = None, last: str | None = None) -> Path:
    """Fetch the months that are new or revised, by default up to the last whole one. Returns the study file."""
    url, first = url or os.environ.get("LSC_NZ_URL") or PUBLISHER_URL, first or FIRST_MONTH
    if not url.startswith(("http://", "https://")):
        raise LscError(f"'{url}' is not a web address. It should start with https://.")
    this_month = _month_number(f"{date.today():%Y-%m}")
    numbers = range(_month_number(first), min(_month_number(last), this_month) + 1 if last else this_month)
    if not numbers:
        raise LscError(
            f"There is no month from {first} to {last or 'the last whole one'}. Give an earlier first month."
        )
    found, is_reachable = 0, True
    for count, number in enumerate(numbers, 1):
        year, month = number // 12, number % 12 + 1
        file = folder / "months" / f"{year}{month:02}_Grid_export.csv"
        outcome: str | None = "already here, but the server could not be asked for a revision"
        try:
            if is_reachable or not file.exists():
                outcome = _fetch(f"{url.rstrip('/')}/{file.name}", file)
        except Unreachable:
            if not file.exists():
                raise
            is_reachable = False
        print(f"[{count}/{len(numbers)}] {year}-{month:02}: {outcome or 'not published, so left out'}", file=sys.stderr)
        found += bool(outcome)
    if not found:
        raise LscError(f"{url}: has none of these months. Check the months and the address.")
    copy_if_absent(TEMPLATES / "new-zealand.yml", folder / STUDY_FILE_NAME)
    return folder / STUDY_FILE_NAME


def _month_number(month: str) -> int:
    if not (found := re.fullmatch(r"(199\d|20\d\d)-?(0[1-9]|1[0-2])", month)):
        raise LscError(f"'{month}' is not a month. Write it like 2024-01.")
    return int(found[1]) * 12 + int(found[2]) - 1


def _fetch(url: str, file: Path) -> str | None:
    def refuse_sign_in_page(fetched: Path) -> None:
        with fetched.open("rb") as contents:
            if b"tp1" not in contents.readline(10_000).lower():
                raise LscError(f"{url}: is not a table of trading periods. Check the address and any proxy.")

    was_here = file.exists()
    if download(url, file, refuse_sign_in_page) == HTTPStatus.OK:
        return f"downloaded {'again, ' if was_here else ''}{file.stat().st_size / 1e6:.1f} MB"
    return "already here" if was_here else None
