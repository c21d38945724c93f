"""The language model's replies, kept on disk because each was paid for."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from lsc_helpers.experiments.labelling.brief import Answer
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import replacing


@dataclass(frozen=True)
class Reply:
    """One request's cards by id, its limit on output, and what came back."""

    cards: list[str]
    max_tokens: int
    stop_reason: str | None
    text: str
    tokens: int

    def answers(self) -> dict[str, Answer]:
        """The answers that fit the schema, by card. One bad answer does not spoil the others."""
        # A model that is not held to the schema may put a code fence or a sentence around it.
        text = self.text[self.text.find("{") : self.text.rfind("}") + 1]
        try:
            items = list(json.loads(text)["labels"]) if self.stop_reason == "end_turn" else []
        except (ValueError, KeyError, TypeError):
            return {}
        answers = []
        for item in items:
            try:
                answers.append(Answer.model_validate(item))
            except ValidationError:
                continue
        ids = [answer.card for answer in answers]
        return {answer.card: answer for answer in answers if answer.card in self.cards and ids.count(answer.card) == 1}


def kept_replies(folder: Path) -> list[Reply]:
    """Every reply in the folder. It is first shown to be writable, so that nothing is bought that cannot be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        (probe := folder / f".{uuid4().hex}").touch()
        probe.unlink()
    except OSError as error:
        raise LscError(f"{folder}: replies cannot be kept there ({error.strerror}). Set replies_folder.") from None
    return [_read(file) for file in sorted(folder.glob("*.json"))]


def keep(reply: Reply, folder: Path) -> None:
    with replacing(folder / f"{uuid4().hex}.json") as scratch:
        scratch.write_text(json.dumps(asdict(reply)), encoding="utf-8")


def _read(file: Path) -> Reply:
    try:
        return Reply(**json.loads(file.read_bytes()))
    except (ValueError, TypeError):
        raise LscError(f"{file}: is not a kept reply. Delete it, and its cards will be sent again.") from None
