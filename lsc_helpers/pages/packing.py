"""Pack a gallery's figures to about a byte and a half per reading. site.js unpacks them."""

import gzip
import json
from base64 import b64decode, b64encode
from typing import Any

import numpy as np

from lsc_helpers.figures.series import thinned_hours

_LEAST_DECIMALS = 2
_LEAST_LEVELS = 100


def packed(spec: dict[str, Any]) -> str:
    """A plotly figure as gzipped JSON in base64."""
    small = {**spec, "data": [_packed_trace(trace) for trace in spec["data"]]}
    return b64encode(gzip.compress(json.dumps(small, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _packed_trace(trace: dict[str, Any]) -> dict[str, Any]:
    """A series' values become whole-number changes from the last reading, with null for a gap."""
    if thinned_hours(trace) is None or not isinstance(trace.get("y"), dict):
        return trace
    values = np.frombuffer(b64decode(trace["y"]["bdata"]), trace["y"]["dtype"]).astype(float)
    known = np.isfinite(values)
    spread = np.ptp(np.quantile(values[known], [0.01, 0.99])) if known.any() else 0
    scale = 10 ** int(np.clip(np.ceil(np.log10(_LEAST_LEVELS / spread)) if spread else 6, _LEAST_DECIMALS, 6))
    changes = np.full(len(values), None)
    changes[known] = [int(change) for change in np.diff(np.round(values[known] * scale), prepend=0)]
    return {**trace, "y": {"scale": scale, "changes": changes.tolist()}}
