"""What was understood from each file and what is wrong with it, gathered while a study is read."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

NAMES_SHOWN = 20
WORDINGS_SHOWN = 3
_LOSES_DATA = re.compile(r"dropped [1-9]|not read|gaps|no rows|left out")


class Severity(IntEnum):
    NOTE = 0
    PROBLEM = 1
    ERROR = 2


class Finding(NamedTuple):
    source: str
    text: str
    severity: Severity

    def __str__(self) -> str:
        return printable(f"{self.source}: {self.text}")


@dataclass
class Findings:
    found: list[Finding] = field(default_factory=list)

    def note(self, source: object, text: str) -> None:
        self.found.append(Finding(str(source), text, Severity.NOTE))

    def problem(self, source: object, text: str) -> None:
        """Something that the user should put right, though the study can be used without it."""
        self.found.append(Finding(str(source), text, Severity.PROBLEM))

    def error(self, source: object, text: str) -> None:
        """Something that stops every other command."""
        self.found.append(Finding(str(source), text, Severity.ERROR))

    def dropped(self, source: object, reason: str, rows: Iterable[int]) -> None:
        if numbers := [str(row) for row in rows]:
            self.note(source, f"dropped {counted(len(numbers), 'row')}: {reason} (row {listed(numbers, 3, '')})")

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in dict.fromkeys(self.found) if finding.severity]

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in dict.fromkeys(self.found) if not finding.severity]

    def warn(self) -> None:
        """Log each kind of problem, which Python prints to standard error unless told otherwise."""
        for line in by_cause(self.problems):
            logging.getLogger("lsc").warning("Warning: %s", line)


def by_cause(findings: list[Finding]) -> list[str]:
    """A line for each cause: the most severe first, then those that lose data, and then the commonest.

    Findings have one cause if they differ only in names and numbers. A few wordings of one each keep their line.
    """
    causes: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        cause = re.sub(r"('.*'|\d[\d,. ]*)( and \d+ more)?|s\b", "", finding.text)
        causes[finding.text if finding.severity == Severity.ERROR else cause][finding.text].append(finding)
    groups: list[list[Finding]] = []
    for wordings in causes.values():
        alike = sorted(wordings.values(), key=len, reverse=True)
        groups += alike if len(alike) <= WORDINGS_SHOWN else [[finding for group in alike for finding in group]]
    groups.sort(
        key=lambda group: (group[0].severity, bool(_LOSES_DATA.search(group[0].text)), len(group)), reverse=True
    )
    return [f"{first}{f' [and {len(rest):,} more like it]' if rest else ''}" for first, *rest in groups]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = NAMES_SHOWN, quote: str = "'") -> str:
    """The first few names, each on one line and of a length that suits a message."""
    texts = [f"{quote}{printable(str(name)[:80])}{quote}" for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def printable(text: str) -> str:
    """Text whose line breaks and terminal codes are shown, not obeyed."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
