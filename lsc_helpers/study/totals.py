"""Meters that measure what others do: a parent that feeds them, or a copy of one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsc_helpers.study.time import DAY

# The stamps that are compared, and the fewest that will do.
SAMPLE, LEAST_SAMPLE = 1500, 2 * DAY
# A total differs from the sum of its parts by under these shares: of its load, and of its flicker.
LOAD_LEFT, FLICKER_LEFT = 0.05, 0.25
# Its parts must have been read for this share of its own record.
LEAST_SHARED = 0.7
MOST_PARTS = 60
# Flicker is clipped at this quantile of its size, so that one spike cannot decide.
CLIPPED = 0.98

Totals = dict[str, tuple[str, ...]]


def find_totals(readings: pd.DataFrame, fed_by: Mapping[str, str]) -> Totals:
    """For each meter that is a total, the meters that it adds up, none of which is one. `fed_by` is as stated."""
    totals: Totals = {}
    for part, parent in fed_by.items():
        totals[parent] = (*totals.get(parent, ()), part)
    for total, parts in _sums(readings).items():
        # What the user states comes first, and nothing may be a part of itself.
        if total not in totals and total not in _below(parts, totals):
            totals[total] = parts
    return {
        total: tuple(part for part in _below(parts, totals) if part not in totals) for total, parts in totals.items()
    }


def _below(parts: tuple[str, ...], totals: Totals) -> list[str]:
    return list(dict.fromkeys(each for part in parts for each in [part, *_below(totals.get(part, ()), totals)]))


def _sums(readings: pd.DataFrame) -> Totals:
    """Substations share their daily shape, but not their flicker from one half-hour to the next."""
    values, ids = readings.to_numpy(), readings.columns
    if len(values) < DAY + 2 + LEAST_SAMPLE:
        return {}
    rows = np.unique(np.linspace(DAY + 2, len(values) - 1, SAMPLE).astype(int))
    today, yesterday = (values[at] - 2 * values[at - 1] + values[at - 2] for at in (rows, rows - DAY))
    load, flicker = values[rows], today - yesterday
    filled = np.nan_to_num(flicker, posinf=0, neginf=0)
    most = np.quantile(np.abs(filled), CLIPPED, axis=0)
    filled = np.clip(filled, -most, most)
    products = (filled.T @ filled).astype(float)

    sums, is_free = {}, products.diagonal() > 0
    # The largest first, since a parent can pass for a copy of its main part. Of two copies, the first is kept.
    by_size = np.argsort(np.nansum(np.abs(load), axis=0), kind="stable")
    for column in by_size[is_free[by_size]][::-1]:
        is_free[column] = False
        parts = _best_parts(column, products, is_free)
        if len(parts) and _adds_up(load, column, parts, LOAD_LEFT) and _adds_up(flicker, column, parts, FLICKER_LEFT):
            sums[ids[column]] = tuple(ids[parts])
        else:
            is_free[column] = True
    return sums


def _best_parts(column: int, products: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Add or drop one meter at a time, for as long as that leaves less of the column's flicker unexplained."""
    is_part, with_rest = np.zeros(len(products), bool), products[column].copy()
    for _ in range(2 * MOST_PARTS):
        signs = np.where(is_part, -1, 1)
        gains = np.where(is_free, 2 * signs * with_rest - products.diagonal(), 0)
        if gains[best := gains.argmax()] <= 0:
            break
        with_rest -= signs[best] * products[best]
        is_part[best] = not is_part[best]
    return np.flatnonzero(is_part)


def _adds_up(values: np.ndarray, column: int, parts: np.ndarray, share: float) -> bool:
    left = values[:, column] - values[:, parts].sum(axis=1)
    is_loaded = np.abs(values[:, column]) > 0
    is_read = np.isfinite(left) & is_loaded
    if np.count_nonzero(is_read) < max(LEAST_SAMPLE, LEAST_SHARED * np.count_nonzero(is_loaded)):
        return False
    return bool(np.quantile(np.abs(left[is_read]), 0.9) < share * np.quantile(np.abs(values[is_read, column]), 0.9))
