"""Make numbers small for a page, and free of the last digits that differ from one run to the next."""

import math
from base64 import b64decode
from typing import Any

import numpy as np

from lsc_helpers.figures.series import is_series
from lsc_helpers.pages.parts import compressed

_LEAST_LEVELS = 200
_MOST_DECIMALS = 6
# How finely a plot's other arrays are kept, in digits of their range.
_RANGE_DIGITS = 4


def rounded(value: float) -> float:
    """To six figures, or to a tenth if that is finer."""
    return float(f"{value:z.6g}" if abs(value) < 1e5 else f"{value:.1f}")


def series_scale(values: np.ndarray) -> int:
    """The power of ten that turns a series into whole numbers with a few hundred levels or more."""
    known = values[np.isfinite(values)]
    spread = float(np.ptp(np.quantile(known, [0.01, 0.99]))) if len(known) else 0
    decimals = math.ceil(math.log10(_LEAST_LEVELS / spread)) if spread else 3
    return int(10 ** min(max(decimals, 1), _MOST_DECIMALS))


def packed_series(values: np.ndarray, scale: int) -> dict[str, Any]:
    """About a byte a reading. Each is a code for its change from the last: 0 for a gap, then 1 for none, 2 for -1, 3
    for +1 and so on. The codes' lowest bytes come first, since the others are nearly all zero."""
    known = np.isfinite(values)
    changes = np.diff(np.round(values[known].astype(float) * scale).clip(-1e9, 1e9).astype("int64"), prepend=0)
    codes = np.zeros(len(values), "<u4")
    codes[known] = 2 * np.abs(changes) + (changes >= 0)
    return {"scale": scale, "codes": compressed(codes.view("uint8").reshape(-1, 4).T.tobytes())}


def packed(value: Any) -> Any:
    """A plotly figure's JSON with its series packed and its other numbers rounded."""
    if isinstance(value, list):
        return [packed(item) for item in value]
    if isinstance(value, float):
        return rounded(value)
    if not isinstance(value, dict):
        return value
    if is_series(value) and isinstance(value.get("y"), dict):
        values = _array(value["y"])
        return {**packed({**value, "y": None}), "y": packed_series(values, series_scale(values))}
    if value.get("dtype") in ("f4", "f8"):
        values = _array(value)
        known = values[np.isfinite(values)]
        spread = (np.ptp(known) or abs(known[0])) if len(known) else 0
        decimals = _RANGE_DIGITS - math.floor(math.log10(spread or 1))
        return np.where(np.isfinite(values), values.round(min(decimals, _MOST_DECIMALS)) + 0.0, np.array(None)).tolist()
    return {name: packed(item) for name, item in value.items()}


def _array(typed: dict[str, str]) -> np.ndarray:
    shape = [int(length) for length in typed.get("shape", "-1").split(",")]
    return np.frombuffer(b64decode(typed["bdata"]), typed["dtype"]).astype(float).reshape(shape)
