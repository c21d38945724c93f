"""What a control room's free text says was done, and to which switch."""

import re

CLOSE, OPEN, EARTH = "close", "open", "earth"

_ACTIONS = {
    EARTH: re.compile(r"earth"),
    CLOSE: re.compile(r"^\W*close|\bclose to (?:make|energi[sz]e)|\bconfirm(?:ed)? closed\b"),
    OPEN: re.compile(r"^\W*open|\bopen to (?:break|de-? ?energi[sz]e)|\bconfirm(?:ed)? open(?:ed)?\b"),
}
# Four or more letters and digits, two of them digits, that are not a rating such as 11kV or 400A.
_ASSET_CODE = re.compile(
    r"(?<![\w/.-])(?![\d/.]+ ?(?:KV|KVA|MVA|V|A)\b)(?=(?:[A-Z/-]*\d){2})[A-Z0-9][A-Z0-9/-]{2,}[A-Z0-9]\b"
)


def action_kind(text: str) -> str:
    """CLOSE, OPEN, EARTH, or "" for any other action. Where two apply, the one that is said first wins."""
    text = " ".join(text.casefold().split())
    if _ACTIONS[EARTH].search(text):
        return EARTH
    said = [(found.start(), kind) for kind in (CLOSE, OPEN) if (found := _ACTIONS[kind].search(text))]
    return min(said)[1] if said else ""


def switch_key(location: str) -> str:
    """The asset code in a location, or else the text before its first comma."""
    location = " ".join(location.upper().split())
    code = _ASSET_CODE.search(location)
    return code[0] if code else location.partition(",")[0].strip()
