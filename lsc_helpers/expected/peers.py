"""Peers as a weather station: what each substation of a pool would read at one unchanging level of load.

A peer is a substation that moves like this one but cannot exchange load with it. Peers are switched too. So each is
first told apart into what the others predict of it and the rest, and the rest is passed on only while it is small.
Arrays are substations by time, and all fits are in logs, where a transfer is a step.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import by_stamp, daily_means, robust_fit, running_median
from lsc_helpers.study.time import DAY, HOUR, thinned

# The most peers in the daily and in the half-hourly fit. Each fit starts from the median of the most alike few.
DAILY_PEERS, HOURLY_PEERS = 16, 12
DAILY_CLOSEST, HOURLY_CLOSEST = 9, 5
# A median of fewer would pass on one peer's transfers.
LEAST_PEERS = 3
# Fits are to changes over these days. A fit to levels would take a transfer that lasts a season for the season.
CHANGE_DAYS = (2, 21)
# The prior precision of each coefficient.
CALENDAR_PENALTY, PEER_PENALTY = 20.0, 90.0
# A level that holds for most of this many days is a lasting one.
LASTING_DAYS = 15
# A day is left out of the fits if it is off its lasting level by this many noise units and this share besides.
SWITCHED_UNITS, SWITCHED_SHARE = 4, 0.03
# A peer's own departure fades out beyond so many noise units: if it holds for days, for a day, and if it is brief.
WEEK_LIMIT, DAY_LIMIT, BRIEF_LIMIT = 2, 2.5, 4
# Half-hourly likeness and brief departures are judged by changes over this many stamps.
HOURS_LAG = 3 * HOUR
# The part of the last half-hour that the half-hourly fit takes out first.
MEMORY = 0.7
# Below this share of its usual load a substation is as good as empty, and its log would swamp the fits.
EMPTY = 0.2
MOST_Z = 3


def usual_shares(load: np.ndarray, inputs: np.ndarray, barred: Sequence[np.ndarray]) -> np.ndarray:
    """The usual value of `load`, which is each substation's load as a share of its median.

    inputs: `Ridge.inputs`. barred: for each substation, those that may not be its peers.
    """
    length = load.shape[1]
    daily_logs = np.log(np.maximum(daily_means(load), EMPTY / 4))
    levels = _daily_levels(daily_logs, _daily_inputs(inputs), barred)
    lasting = running_median(levels, LASTING_DAYS)
    brief = levels - lasting
    lasting -= np.ma.median(np.ma.array(lasting, mask=np.isnan(levels)), axis=1, keepdims=True).filled(0)
    is_switched = (np.abs(brief) > SWITCHED_UNITS * _sizes(brief) + SWITCHED_SHARE) | (lasting < np.log(EMPTY))
    usable = np.isfinite(load) & ~np.repeat(is_switched, DAY, axis=1)[:, :length]

    at_one_level = load / np.exp([by_stamp(each, length) for each in lasting])
    by_calendar = np.maximum(_by_calendar(_or_zero(at_one_level), usable, inputs), EMPTY)
    anomaly = np.log(np.maximum(at_one_level / by_calendar, EMPTY))
    return np.asarray(by_calendar * np.exp(_shared_anomaly(anomaly, usable, inputs[:, 0], barred)))


def _daily_inputs(inputs: np.ndarray) -> np.ndarray:
    """Terms by days: each day's mean of the calendar and weather terms."""
    terms = np.pad(inputs[:, 1:], ((0, -len(inputs) % DAY), (0, 0)), "edge")
    return np.asarray(terms.reshape(-1, DAY, terms.shape[1]).mean(axis=1).T)


def _by_calendar(load: np.ndarray, usable: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """A ridge fit around each half-hour's own mean, which the penalty would otherwise flatten."""
    slot = inputs[:, 0].astype(int)
    slot_means = [
        (np.bincount(slot, np.where(is_usable, own, 0), DAY) + 1e-3) / (np.bincount(slot, is_usable, DAY) + 1e-3)
        for own, is_usable in zip(load, usable, strict=True)
    ]
    means = np.array(slot_means, "float32").take(slot, axis=1)
    fitted = Ridge().predict(inputs, (load - means).T, usable.T.astype("float32"), np.arange(load.shape[1]))
    return np.ascontiguousarray(means + fitted[:, :, 0].T)


def _daily_levels(logs: np.ndarray, calendar: np.ndarray, barred: Sequence[np.ndarray]) -> np.ndarray:
    """Daily log load less what the calendar and the peers explain: steps where load was moved, and slow growth."""
    changes, calendar_changes = _changes(logs, *CHANGE_DAYS), _changes(calendar, *CHANGE_DAYS).astype(float)
    known = np.isfinite(changes)
    calendar_fits = [
        robust_fit(calendar_changes[:, is_known], own[is_known], CALENDAR_PENALTY)
        for own, is_known in zip(changes, known, strict=True)
    ]
    seasonal = np.array(calendar_fits) @ calendar.astype(float)
    anomaly = logs - seasonal

    peers, unit = most_alike(_changes(anomaly, 2), barred, DAILY_PEERS), _sizes(_changes(anomaly, 2))
    shared = _median_peer((anomaly - running_median(anomaly, 365)) / unit, peers, DAILY_CLOSEST) * unit
    for _ in range(2):
        signal = shared + _daily_departure(anomaly - shared)
        signal_changes = _changes(signal, *CHANGE_DAYS)
        for row, (chosen, is_known) in enumerate(zip(peers, known, strict=True)):
            penalty = np.r_[np.full(len(calendar), CALENDAR_PENALTY), np.full(len(chosen), PEER_PENALTY)]
            terms = np.vstack([calendar_changes, signal_changes[chosen]])
            fit = robust_fit(terms[:, is_known], changes[row, is_known], penalty)
            shared[row] = fit @ np.vstack([calendar, signal[chosen]]) - seasonal[row]
    return np.asarray(anomaly - shared)


def _daily_departure(own: np.ndarray) -> np.ndarray:
    """As much of each substation's own daily departure as it may pass on."""
    own = own - running_median(own, 365)
    slow_limit, brief_limit = WEEK_LIMIT * _sizes(_changes(own, 7)), BRIEF_LIMIT * _sizes(_changes(own, 1))
    return _while_small(own, running_median(own, 7), slow_limit, brief_limit)


def _shared_anomaly(
    anomaly: np.ndarray, usable: np.ndarray, slot: np.ndarray, barred: Sequence[np.ndarray]
) -> np.ndarray:
    """The part of each half-hourly anomaly that the peers share, over half-hours, hours and days."""
    sample = thinned(max(anomaly.shape[1] - HOURS_LAG, 0))
    peers = most_alike(anomaly.take(sample + HOURS_LAG, axis=1) - anomaly.take(sample, axis=1), barred, HOURLY_PEERS)
    unit = _sizes(anomaly)
    shared = _median_peer(anomaly / unit, peers, HOURLY_CLOSEST) * unit
    hour = 2 * np.pi * slot / DAY
    waves = np.array([np.sin(hour), np.cos(hour)], "float32")
    # Each peer's signal as it is, and smoothed over four hours and over a day.
    bands = np.empty((3, *anomaly.shape), "float32")

    # The first pass only prepares the second, so it makes do with half the rows.
    for rows in (sample[::2], sample):
        for row, own in enumerate(anomaly - shared):
            signal = shared[row] + _hourly_departure(own)
            bands[:, row] = signal, uniform_filter1d(signal, 4 * HOUR + 1), uniform_filter1d(signal, DAY + 1)
        band_news, weights = _news(bands, rows), np.zeros((len(peers), len(bands), len(peers)), "float32")
        for row, chosen in enumerate(peers):
            if not len(chosen):
                continue
            # Substations differ in how they answer heat against cold, and by the hour.
            common = bands[1, chosen[:HOURLY_CLOSEST]].mean(axis=0)
            bends = np.vstack([np.abs(common), waves * common])
            terms, target = np.vstack([*band_news[:, chosen], _news(bends, rows)]), _news(anomaly[row], rows)
            is_usable = usable[row, rows] & usable[row, rows + 1]
            fit = robust_fit(terms.compress(is_usable, axis=1), target[is_usable], PEER_PENALTY, rounds=2)
            weights[row][:, chosen] = fit[: -len(bends)].reshape(len(bands), -1)
            shared[row] = fit[-len(bends) :] @ bends
        shared += weights.reshape(len(peers), -1) @ bands.reshape(-1, anomaly.shape[1])
    return np.asarray(shared)


def _hourly_departure(own: np.ndarray) -> np.ndarray:
    """As much of one substation's own half-hourly departure as it may pass on."""
    # Every third stamp gives much the same day's median, in a quarter of the time.
    slow = np.repeat(running_median(own[::3], DAY // 3 + 1), 3)[1 : len(own) + 1]
    slow = np.pad(slow, (0, len(own) - len(slow)), "edge")
    slow_limit = DAY_LIMIT * _sizes(_changes(daily_means(own[None]), 2))[0]
    return _while_small(own, slow, slow_limit, BRIEF_LIMIT * _sizes(_changes(own[None], HOURS_LAG))[0])


def _news(series: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What the half-hour after each row adds to that row."""
    return np.asarray(series.take(rows + 1, axis=-1) - MEMORY * series.take(rows, axis=-1))


def _while_small(own: np.ndarray, slow: np.ndarray, slow_limit: np.ndarray, brief_limit: np.ndarray) -> np.ndarray:
    """The series, with its slow and its brief departures each faded out beyond their limit."""
    return np.asarray(_faded(slow, slow_limit) + _faded(_or_zero(own - slow), brief_limit))


def _faded(values: np.ndarray, limit: np.ndarray) -> np.ndarray:
    return np.asarray(values / (1 + np.square(np.square(values / limit))))


def most_alike(changes: np.ndarray, barred: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """For each substation, its peers: those whose changes are most like its own."""
    clipped = _or_zero(np.clip(changes / _sizes(changes), -MOST_Z, MOST_Z))
    clipped /= np.linalg.norm(clipped, axis=1, keepdims=True) + 1e-9
    peers = []
    for own, ranked in enumerate(np.argsort(-(clipped @ clipped.T), axis=1, kind="stable")):
        allowed = ranked[~np.isin(ranked, [own, *barred[own]])]
        peers.append(allowed[:most] if len(allowed) >= LEAST_PEERS else allowed[:0])
    return peers


def _median_peer(values: np.ndarray, peers: list[np.ndarray], most: int) -> np.ndarray:
    """For each substation, the median of its `most` closest peers' values, or zero if it has none."""
    filled, medians = _or_zero(values), np.zeros_like(values)
    for row, chosen in enumerate(peers):
        if len(chosen):
            medians[row] = _median_of_series([filled[peer] for peer in chosen[:most]])
    return medians


def _median_of_series(series: list[np.ndarray]) -> np.ndarray:
    """An odd-even sort of whole series. For five of them `np.median` takes 24 times as long: 3% of a screen."""
    for turn in range(len(series)):
        for low in range(turn % 2, len(series) - 1, 2):
            pair = series[low : low + 2]
            series[low : low + 2] = np.minimum(*pair), np.maximum(*pair)
    return np.asarray((series[(len(series) - 1) // 2] + series[len(series) // 2]) / 2)


def _or_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def _changes(values: np.ndarray, *lags: int) -> np.ndarray:
    return np.concatenate([values[:, lag:] - values[:, :-lag] for lag in lags], axis=1)


def _sizes(values: np.ndarray) -> np.ndarray:
    """Each row's typical size, as a column."""
    return np.array([[typical_size(row[np.isfinite(row)]) + 1e-4] for row in values], values.dtype)
