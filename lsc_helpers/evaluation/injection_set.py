"""The published injection set: known transfers at quiet times, in batches that keep them a week apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from lsc_helpers.detectors.single_series import PUBLISHED_THRESHOLD, Steps, candidate_steps
from lsc_helpers.shifts.injection import (
    DURATION_BANDS,
    SIZE_BANDS,
    Injection,
    Route,
    Shape,
    donor_share,
    draw_route,
    injected_shifts,
    make_injection,
)
from lsc_helpers.shifts.operations import logged_operations, plausible_operations
from lsc_helpers.shifts.placing import Room
from lsc_helpers.shifts.tables import Shifts, make_shifts
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, HOUR, STAMP, WEEK, in_odd_month, month_numbers, to_stamps

# A size band (a share of the RECEIVING load) and a duration band.
Band = tuple[str, str]
BANDS: list[Band] = list(product(SIZE_BANDS, DURATION_BANDS))
HEADLINE_BAND = BANDS[-1]

CLEAR_OF_CLOSURES = WEEK
CLEAR_OF_ALARMS = 2 * DAY
APART_IN_BATCH = WEEK
LEAST_OPERATIONS = 10
LEAST_PROFILE_FITS = 10
# Each batch costs a pass over the whole record. At the published size this many hold all but a few first draws.
MOST_BATCHES = 16
ONSETS_TRIED = 600
ATTEMPTS_PER_TRANSFER = 4


@dataclass(frozen=True)
class UnshapedTransfer:
    """A transfer that is yet to be given a shape. `seed` gives every shape the same drift and mean MW."""

    route: Route
    start: int
    end: int
    share_of_donor: float
    follows: float
    seed: int
    size: str
    duration: str


Batch = list[UnshapedTransfer]


def draw_batches(
    study: Study,
    steps: Steps,
    counts: Mapping[Band, int],
    seed: int = 0,
    training: bool = False,
    profile_shares: Sequence[float] = (),
    most_per_batch: float = np.inf,
) -> list[Batch]:
    """So many transfers per band, or fewer where the study has no room for them in `MOST_BATCHES` batches.

    They start in even months, or for `training` lie wholly in an odd one. Durations and sides come from the log.
    steps: the uninjected steps, whose alarms and gaps the transfers avoid.
    profile_shares: what the fitted mix resamples, from `fit_profile_shares`; uniform if there are too few.
    most_per_batch: keeps batches thin, for a detector that is refitted on the injected readings.
    """
    rng = np.random.default_rng([seed, training])
    room = Room(steps.residual.isna().to_numpy(), _busy(study, steps), MOST_BATCHES)
    months, onsets = month_numbers(study.times), np.flatnonzero(in_odd_month(study.times) == training)
    if not len(onsets):
        return []
    power, operations = study.power.to_numpy(), _operations_by_duration(study, rng)
    bands = [band for band, count in counts.items() for _ in range(count) if len(operations[band[1]])]
    batches: list[Batch] = [[] for _ in range(MOST_BATCHES)]
    for size, duration in (bands[place] for place in rng.permutation(len(bands))):
        for length, side_a, side_b in rng.choice(operations[duration], ATTEMPTS_PER_TRANSFER):
            route = draw_route(rng, side_a, side_b, study.linked)
            starts = rng.choice(onsets, ONSETS_TRIED)
            starts = room.quiet(route.columns, starts[(starts >= DAY) & (starts + length + DAY <= len(months))], length)
            if training:
                starts = starts[months[starts] == months[starts + length]]
            free = room.free(route.columns, starts, length)
            free[[len(each) >= most_per_batch for each in batches]] = False
            if free.any():
                # The onset is chosen before the batch, so that packing favours no time of the month.
                onset, batch = np.unravel_index(free.T.argmax(), free.T.shape)
                start = int(starts[onset])
                room.take(route.columns, start - APART_IN_BATCH, start + length + APART_IN_BATCH, int(batch))
                share = donor_share(power, route, start, start + length, rng.uniform(*SIZE_BANDS[size]))
                # One draw either way, so that new labels move no transfer.
                follows = rng.random()
                if len(profile_shares) >= LEAST_PROFILE_FITS:
                    follows = profile_shares[int(follows * len(profile_shares))]
                drift_seed = int(rng.integers(2**32))
                batches[batch].append(
                    UnshapedTransfer(
                        route, start, start + int(length), share, float(follows), drift_seed, size, duration
                    )
                )
                break
    return [each for each in batches if each]


def batch_injections(study: Study, batch: Batch, shape: Shape = "donor profile") -> list[Injection]:
    """The batch in one shape, for `inject` to add to the readings or to a residual."""
    power = study.power.to_numpy()
    return [
        make_injection(
            np.random.default_rng(each.seed),
            power,
            each.route,
            each.start,
            each.end,
            each.share_of_donor,
            shape,
            follows=each.follows,
        )
        for each in batch
    ]


def set_truth(study: Study, batches: Sequence[Batch]) -> Shifts:
    """The truth about every batch in order, which holds for every shape. Events also have a size and duration band."""
    transfers = [each for batch in batches for each in batch]
    truth = injected_shifts(study.power, batch_injections(study, transfers))
    bands = {"size_band": [each.size for each in transfers], "duration_band": [each.duration for each in transfers]}
    return make_shifts(truth.events.assign(**bands), truth.legs)


def donor_steps(truth: Shifts, steps: Steps) -> np.ndarray:
    """Each injected transfer's mean MW, in its donor's noise units."""
    donors = truth.legs.drop_duplicates("id").substation
    return np.asarray(truth.events.moved_mw / steps.unit[steps.residual.columns.get_indexer(donors)])


def fit_profile_shares(steps: Steps, labels: Shifts) -> list[float]:
    """For each labelled shift of 6 hours or more inside an odd month, the part that followed its donor's profile."""
    times, shares = steps.residual.index, []
    donors = labels.timed_legs().query("mw < 0").dropna(subset="end")
    donors = donors[in_odd_month(donors.start) & (month_numbers(donors.start) == month_numbers(donors.end))]
    donors = donors[donors.substation.isin(steps.residual.columns)]
    starts, ends = (to_stamps(donors[edge], times).clip(0) for edge in ("start", "end"))
    for donor, start, end in zip(donors.substation, starts, ends, strict=True):
        residual, expected = (table[donor].to_numpy()[start:end] for table in (steps.residual, steps.expected))
        known = np.isfinite(residual)
        if known.sum() >= 6 * HOUR and expected[known].mean() > 0:
            inputs = np.column_stack([np.ones(known.sum()), expected[known] / expected[known].mean()])
            constant, slope = np.linalg.lstsq(inputs, residual[known])[0]
            shares += [float(np.clip(slope / (constant + slope), 0, 1))] if constant + slope < 0 else []
    return shares


def _operations_by_duration(study: Study, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Rows of stamps, side A and side B for each duration band: the log's, or plausible ones where it has too few."""

    def in_band(operations: pd.DataFrame, shortest: int, longest: int) -> np.ndarray:
        if operations.empty:
            return np.empty((0, 3), int)
        stamps = np.ceil((operations.end - operations.start) / STAMP).to_numpy(int)
        rows = np.column_stack([stamps, *(study.ids.get_indexer(operations[side]) for side in ("side_a", "side_b"))])
        return rows[(stamps >= shortest) & (stamps < longest)]

    logged, plausible = logged_operations(study), plausible_operations(study, 2000, rng)
    return {
        name: rows if len(rows := in_band(logged, *band)) >= LEAST_OPERATIONS else in_band(plausible, *band)
        for name, band in DURATION_BANDS.items()
    }


def _busy(study: Study, steps: Steps) -> np.ndarray:
    """Stamps by substations that are too near an alarm or a closure."""
    alarms = np.zeros(steps.z.shape, bool)
    alarms[candidate_steps(steps, PUBLISHED_THRESHOLD)] = True
    return np.asarray(
        maximum_filter1d(alarms, 2 * CLEAR_OF_ALARMS + 1, axis=0) | during_closure(study, CLEAR_OF_CLOSURES)
    )
