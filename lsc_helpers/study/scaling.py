"""Stretches in the wrong unit or sign: put right, they continue the readings around them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lsc_helpers.study.mirror import Mirror
from lsc_helpers.study.runs import runs_across_gaps
from lsc_helpers.study.time import DAY, HOUR, WEEK

KILO = 1000
LARGEST_ERROR = 0.25
LEAST_CORRELATION = 0.5
SHORTEST = 2 * HOUR


def too_large_a_unit(series: np.ndarray, rows: slice) -> bool:
    return rows.stop - rows.start >= SHORTEST and any(
        _continues(series, rows, 1 / factor) for factor in (10, 100, KILO, KILO**2)
    )


def shrunk_stretches(series: np.ndarray, idle_below: float, mirror: Mirror) -> Iterator[slice]:
    """Rows at a thousandth of the load. Any milder shrinking looks just like a transfer to an unmetered receiver."""
    size = np.abs(series)
    firsts, stops = runs_across_gaps(size <= idle_below, series)
    likely = (stops - firsts >= SHORTEST) & (size[firsts] > 0) & (size[stops - 1] > 0)
    for first, stop in zip(firsts[likely], stops[likely], strict=True):
        rows = slice(first, stop)
        if _continues(series, rows, KILO) and not any(mirror.shows(edge, edge, SHORTEST) for edge in (first, stop)):
            yield rows


def reversed_stretches(series: np.ndarray) -> Iterator[slice]:
    """Rows between sudden changes of sign that hold the usual load negated. True reverse flow has another shape."""
    if not (series < 0).any():
        return
    read = np.flatnonzero(~np.isnan(series))
    flow = series[read]
    if 2 * np.count_nonzero(flow < 0) > len(flow):
        flow = -flow
    contrary = flow < 0
    turns = np.flatnonzero(contrary[1:] != contrary[:-1]) + 1
    # The readings next to a turn are passed over, since one may be part one sign and part the other.
    earlier, before, after, later = (flow.take(turns + offset, mode="clip") for offset in (-3, -2, 1, 2))
    smooth_but_for_sign = np.abs([before + after, 2 * (earlier - before), 2 * (later - after)]).max(axis=0)
    sudden = (smooth_but_for_sign < LARGEST_ERROR * np.abs(after - before)) | (read[turns] - read[turns - 1] > 1)
    for first, stop in pairwise([0, *turns[sudden], len(flow)]):
        if stop - first >= SHORTEST and flow[first:stop].sum() < 0:
            rows = slice(read[first], read[stop - 1] + 1)
            # A few hours have little shape to go by, so it is enough that the flow does not otherwise reverse.
            around = np.r_[contrary[max(first - 4 * WEEK, 0) : first], contrary[stop : stop + 4 * WEEK]]
            if _continues(series, rows, -1, in_shape=stop - first >= DAY // 2 or around.any()):
                yield rows


def _continues(series: np.ndarray, rows: slice, factor: float, in_shape: bool = True) -> bool:
    """Whether either end of the stretch, times `factor`, is like the same hours of the day or week just outside it."""
    for lag in (DAY, WEEK):
        length = min(rows.stop - rows.start, lag)
        for first, outside in ((rows.start, rows.start - lag), (rows.stop - length, rows.stop - length + lag)):
            if not 0 <= outside <= len(series) - length:
                continue
            pair = np.array([series[first : first + length], series[outside : outside + length]], float)
            mended, usual = pair[:, ~np.isnan(pair).any(axis=0)] * [[factor], [1]]
            if len(usual) < SHORTEST or np.abs(mended - usual).sum() >= LARGEST_ERROR * np.abs(usual).sum():
                continue
            covariance = np.mean((mended - mended.mean()) * (usual - usual.mean()))
            if not in_shape or covariance > LEAST_CORRELATION * mended.std() * usual.std():
                return True
    return False
