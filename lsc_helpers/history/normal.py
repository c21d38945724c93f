"""Normal power: the readings as they would have been with no shift."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from lsc_helpers.expected.fit import fit_expected
from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.scales import LEAST_NOISE_MW, daily_noise
from lsc_helpers.expected.splits import InSample
from lsc_helpers.expected.whitening import hold_over_gaps
from lsc_helpers.screening.table import stack
from lsc_helpers.shifts.tables import FAULT, Shifts
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, to_stamps

FLAGS = ["measured", "corrected", "missing"]
# Priors on the moved load: how much of it follows the donor's profile, and how far its level wanders in two weeks.
FOLLOWS = (0.6, 0.3)
DRIFT = 0.25
# A shift longer than this is left in the fit of expected power, which would otherwise have nothing to learn from.
LONGEST_EXCLUDED = 0.5
NORMAL_80_WIDTH = 2.56


@dataclass(frozen=True)
class Moved:
    """One shift's load over rows [start, start + len(mw)), with each leg's column and signed share of it."""

    start: int
    mw: np.ndarray
    relative_error: float
    columns: np.ndarray
    shares: np.ndarray
    is_fault: bool

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.mw))


def expected_outside(study: Study, shifts: Shifts) -> pd.DataFrame:
    """Ridge expected power, fitted with the shifts left out."""
    exclude = np.zeros(study.power.shape, bool, order="F")
    for _, rows, columns, _ in _located(study, shifts):
        exclude[rows, columns] |= rows.stop - rows.start < LONGEST_EXCLUDED * len(exclude)
    return pd.DataFrame(fit_expected(study, Ridge(), InSample(), exclude)[:, :, 0], study.times, study.ids, copy=False)


def moved_loads(study: Study, expected: pd.DataFrame, shifts: Shifts) -> list[Moved]:
    """Each shift's half-hourly load: its mean size, shaped and drifting as the readings say where they are clear."""
    power, usual = study.power.to_numpy(), expected.to_numpy()
    located = list(_located(study, shifts))
    # What the readings leave unexplained once every shift is undone at its mean size.
    left = np.subtract(power, usual, order="F")
    for _, rows, columns, legs in located:
        left[rows, columns] -= legs
    by_column = zip(left.T, np.isfinite(left).T, strict=True)
    noise = np.array([daily_noise(hold_over_gaps(series, known), known, days_apart=3) for series, known in by_column])
    loads = []
    for event, rows, columns, legs in located:
        shares = legs / event.moved_mw
        weights = shares / noise[columns] ** 2
        error = float(weights @ shares) ** -0.5
        excess = np.nan_to_num(left[rows, columns] - _baseline(left, rows, columns)) @ weights * error**2
        profile = np.nan_to_num(usual[rows, columns[legs.argmin()]])
        mw = _shape(event.moved_mw, np.maximum(profile, 0), excess, error)
        if event.kind == FAULT:
            mw = np.maximum(np.nan_to_num(usual[rows, columns[0]] - power[rows, columns[0]]), 0)
        width = np.log(event.moved_mw_high / event.moved_mw_low) / NORMAL_80_WIDTH
        loads.append(
            Moved(
                rows.start, mw, float(np.hypot(np.nan_to_num(width), DRIFT / 2)), columns, shares, event.kind == FAULT
            )
        )
    return loads


def undo(study: Study, loads: list[Moved]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Normal power, and each value's position in `FLAGS`. Values that no shift touches are the readings exactly."""
    normal = study.power.to_numpy().copy(order="F")
    flags = np.zeros(normal.shape, np.int8, order="F")
    for load in loads:
        normal[load.rows, load.columns] -= np.outer(load.mw, load.shares)
        flags[load.rows, load.columns] = FLAGS.index("corrected")
    for column in np.flatnonzero(study.is_mva):
        normal[:, column] = np.where(flags[:, column], np.abs(normal[:, column]), normal[:, column])
    flags[np.isnan(normal)] = FLAGS.index("missing")
    return pd.DataFrame(normal, study.times, study.ids, copy=False), pd.DataFrame(
        flags, study.times, study.ids, copy=False
    )


def switched_power(study: Study, loads: list[Moved]) -> pd.DataFrame:
    """NGED's form: one row per donor, recipient and half-hour. An unmetered side's id is null."""
    parts = [{name: np.zeros(0, int) for name in ("donor", "recipient", "stamp", "mean", "variance")}]
    for load in loads:
        gains = load.shares > 0
        donor = load.columns[~gains][0] if not gains.all() else -1
        recipients = dict(zip(load.columns[gains], load.shares[gains], strict=True))
        if (unmetered := 1 - sum(recipients.values())) > 0.01:
            recipients[-1] = unmetered
        stamps = np.arange(load.rows.start, load.rows.stop)
        for recipient, share in recipients.items():
            mean = load.mw * share
            sides = {"donor": np.full(len(mean), donor), "recipient": np.full(len(mean), recipient)}
            parts.append({**sides, "stamp": stamps, "mean": mean, "variance": (mean * load.relative_error) ** 2})
    rows = pd.DataFrame(stack(parts))
    summed = rows[rows["mean"] > 0].groupby(["donor", "recipient", "stamp"], as_index=False).sum()
    return pd.DataFrame(
        {
            "donor_time_series_id": study.ids.array.take(summed.donor.to_numpy(), allow_fill=True),
            "recipient_time_series_id": study.ids.array.take(summed.recipient.to_numpy(), allow_fill=True),
            "time": study.times[summed.stamp],
            "switched_power_MW_mean": summed["mean"].astype("float32"),
            "switched_power_MW_std": np.sqrt(summed.variance).astype("float32"),
        }
    )


def _located(study: Study, shifts: Shifts) -> Iterator[tuple]:
    """Each event that lies in the record, with its rows, its legs' columns and their MW."""
    starts, ends = (to_stamps(shifts.events[edge], study.times).clip(0, len(study.times)) for edge in ("start", "end"))
    legs = shifts.legs.groupby("id").indices
    columns, mw = study.ids.get_indexer(shifts.legs.substation), shifts.legs.mw.to_numpy()
    for event, start, end in zip(shifts.events.itertuples(), starts, ends, strict=True):
        if end > start:
            yield event, slice(start, end), columns[legs[event.id]], mw[legs[event.id]]


def _baseline(left: np.ndarray, rows: slice, columns: np.ndarray) -> np.ndarray:
    """A line from the level of the week before to that of the week after."""
    flanks = left[max(rows.start - 7 * DAY, 0) : rows.start, columns], left[rows.stop : rows.stop + 7 * DAY, columns]
    levels = [np.nansum(flank, axis=0) / (np.isfinite(flank).sum(axis=0) + DAY) for flank in flanks]
    return np.asarray(np.linspace(levels[0], levels[1] if len(flanks[1]) else levels[0], rows.stop - rows.start))


def _shape(mean_mw: float, profile: np.ndarray, excess: np.ndarray, error: float) -> np.ndarray:
    """The moved MW, from `excess`: what the readings show beyond a flat `mean_mw`, with daily noise `error`."""
    swing = profile / max(profile.mean(), LEAST_NOISE_MW) - 1 if profile.any() else profile
    # Noise that repeats from day to day does not average away, so a long shift counts as only a few days.
    information = mean_mw**2 * np.mean(swing**2) / error**2 * min(len(swing) / DAY, 4) ** 0.5 * 2
    fitted = np.mean(excess * swing) / max(mean_mw * np.mean(swing**2), 1e-12)
    follows = np.clip((FOLLOWS[0] / FOLLOWS[1] ** 2 + fitted * information) / (FOLLOWS[1] ** -2 + information), 0, 1)
    shape = 1 + follows * swing
    wander = (DRIFT * mean_mw) ** 2 * min(len(swing) / (14 * DAY), 2)
    drift = gaussian_filter1d(excess - mean_mw * follows * swing, DAY / 2, mode="reflect")
    return np.maximum((mean_mw + wander / (wander + error**2) * drift) * shape, 0)
