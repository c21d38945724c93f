"""What was understood from each file and what is wrong with it, gathered while a study is read."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

NAMES_SHOWN = 20


class Finding(NamedTuple):
    source: str
    text: str
    is_problem: bool


@dataclass
class Findings:
    found: list[Finding] = field(default_factory=list)

    def note(self, source: object, text: str) -> None:
        self.found.append(Finding(str(source), text, False))

    def problem(self, source: object, text: str) -> None:
        """Something that the user should put right, though the study can be used without it."""
        self.found.append(Finding(str(source), text, True))

    def dropped(self, source: object, reason: str, rows: Iterable[int]) -> None:
        if numbers := [str(row) for row in rows]:
            self.note(source, f"dropped {counted(len(numbers), 'row')}: {reason} (row {listed(numbers, 3, '')})")

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.found if finding.is_problem]

    def warn(self) -> None:
        """Log each problem, which Python prints to standard error unless told otherwise."""
        for finding in dict.fromkeys(self.problems):
            logging.getLogger("lsc").warning("Warning: %s", printable(f"{finding.source}: {finding.text}"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = NAMES_SHOWN, quote: str = "'") -> str:
    """The first few names, each on one line and of a length that suits a message."""
    texts = [f"{quote}{printable(str(name)[:80])}{quote}" for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def printable(text: str) -> str:
    """Text whose line breaks and terminal codes are shown, not obeyed."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
