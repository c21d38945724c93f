"""What a page loads or offers on demand: its data, in compressed parts that site.js unpacks, and its downloads."""

import gzip
import json
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import NamedTuple

FOLDER = "data"
# A script, because a page that is opened from a disk may not fetch a file.
SCRIPT_START = "receivePart("
# Bytes. Anything larger lies beside its page, as does everything once the page holds the most that it may.
_LARGEST_INSIDE = 60_000
_MOST_INSIDE = 1_000_000
# A standalone page takes substations' records up to this, so that it can still be emailed.
_MOST_RECORDS_INSIDE = 8_000_000


class Records(NamedTuple):
    """The parts behind the substation views: the list of substations, and each one's record by its link."""

    directory: str
    by_link: dict[str, str]


def compressed(content: bytes) -> str:
    return b64encode(gzip.compress(content, 6, mtime=0)).decode()


def encoded(value: object) -> str:
    return compressed(json.dumps(value, separators=(",", ":"), allow_nan=False).encode())


def csv_address(text: str) -> str:
    return f"data:text/csv;charset=utf-8;base64,{b64encode(text.encode()).decode()}"


def linked_substations(blocks: object) -> list[str]:
    """The link to the record of each substation that these blocks lead to, in order of first mention."""
    return list(dict.fromkeys(re.findall(r"[#&;](substation=[\w%.~-]+)", json.dumps(blocks))))


@dataclass
class Attachments:
    """One page's parts and downloads. beside: the files that go with it, by path. A standalone page has none."""

    page: str
    standalone: bool
    inside: dict[str, str] = field(default_factory=dict)
    beside: dict[str, str] = field(default_factory=dict)
    _size: int = 0
    _parts: int = 0

    def part(self, value: object) -> str:
        """The name by which the page can load `value`."""
        self._parts += 1
        name, text = f"{self.page}-{self._parts}", encoded(value)
        if self._takes(text):
            self.inside[name] = text
        else:
            self._put_beside(name, text)
        return name

    def download(self, file_name: str, text: str) -> str:
        """An export's address."""
        if self.standalone:
            return csv_address(text)
        self.beside[f"{self.page}/{file_name}"] = text
        return f"{self.page}/{file_name}"

    def add_records(self, records: Records, first: list[str]) -> None:
        """`first` are the links of the substations that matter most, if there is no room for all."""
        names = {link.removeprefix("#"): f"substation-{place}" for place, link in enumerate(records.by_link)}
        parts = {names[link]: records.by_link[f"#{link}"] for link in [*first, *names] if link in names}
        room = _MOST_RECORDS_INSIDE
        for name, text in {"substations": records.directory, **parts}.items():
            if not self.standalone:
                self._put_beside(name, text)
            elif (room := room - len(text)) >= 0:
                self.inside[name] = text

    def _takes(self, text: str) -> bool:
        fits = self.standalone or len(text) <= min(_LARGEST_INSIDE, _MOST_INSIDE - self._size)
        self._size += len(text) * fits
        return fits

    def _put_beside(self, name: str, text: str) -> None:
        self.beside[f"{FOLDER}/{name}.js"] = f'{SCRIPT_START}{json.dumps(name)},"{text}")\n'
