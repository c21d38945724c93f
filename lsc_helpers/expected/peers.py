"""Peers as a weather station: what each substation of a pool would read at one unchanging level of load.

Peers are switched too. So each is first told apart into what the others predict of it and the rest, and the rest is
passed on only while it is small. Arrays are substations by time, and all fits are in logs, where a transfer is a step.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.models import Ridge
from lsc_helpers.expected.scales import typical_size
from lsc_helpers.expected.smoothing import by_stamp, daily_means, robust_fit, running_median
from lsc_helpers.study.time import DAY, thinned

DAILY_PEERS, HOURLY_PEERS = 16, 12
# A median of fewer would pass on one peer's transfers.
LEAST_PEERS = 3
# Fits are to changes over these days. A fit to levels would take a transfer that lasts a season for the season.
CHANGE_DAYS = (2, 21)
CALENDAR_PENALTY, PEER_PENALTY = 20.0, 90.0
LEVEL_DAYS = 15
# The part of the last half-hour that the half-hourly fit takes out first.
MEMORY = 0.7
EMPTY = 0.2


def usual_shares(load: np.ndarray, inputs: np.ndarray, barred: Sequence[np.ndarray]) -> np.ndarray:
    """The usual value of `load`, which is each substation's load as a share of its median.

    inputs: `Ridge.inputs`. barred: for each substation, those that may not be its peers.
    """
    length = load.shape[1]
    calendar = np.pad(inputs[:, 1:], ((0, -length % DAY), (0, 0)), "edge").reshape(-1, DAY, inputs.shape[1] - 1)
    levels = _daily_levels(np.log(np.maximum(daily_means(load), EMPTY / 4)), calendar.mean(axis=1).T, barred)
    lasting = running_median(levels, LEVEL_DAYS)
    lasting_middle = np.ma.median(np.ma.array(lasting, mask=np.isnan(levels)), axis=1, keepdims=True).filled(0)
    brief = levels - lasting
    is_switched = (np.abs(brief) > 4 * _sizes(brief) + 0.03) | (lasting - lasting_middle < np.log(EMPTY))
    at_one_level = load / np.exp([by_stamp(each, length) for each in lasting - lasting_middle])
    usable = np.isfinite(load) & ~np.repeat(is_switched, DAY, axis=1)[:, :length]
    by_calendar = np.maximum(_by_calendar(_or_zero(at_one_level), usable, inputs), EMPTY)
    anomaly = np.log(np.maximum(at_one_level / by_calendar, EMPTY))
    return np.asarray(by_calendar * np.exp(_shared_anomaly(anomaly, usable, inputs[:, 0], barred)))


def _by_calendar(load: np.ndarray, usable: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """A ridge fit around each half-hour's own mean, which the penalty would otherwise flatten."""
    slot = inputs[:, 0].astype(int)
    totals = [
        (np.bincount(slot, own * k, DAY) + 1e-3) / (np.bincount(slot, k, DAY) + 1e-3)
        for own, k in zip(load, usable, strict=True)
    ]
    means = np.array(totals, "float32").take(slot, axis=1)
    fitted = Ridge().predict(inputs, (load - means).T, usable.T.astype("float32"), np.arange(load.shape[1]))
    return np.ascontiguousarray(means + fitted[:, :, 0].T)


def _daily_levels(logs: np.ndarray, calendar: np.ndarray, barred: Sequence[np.ndarray]) -> np.ndarray:
    """Daily log load less what the calendar and the peers explain: steps where load was moved, and slow growth."""
    changes, calendar_changes = _changes(logs, *CHANGE_DAYS), _changes(calendar, *CHANGE_DAYS).astype(float)
    known = np.isfinite(changes)
    seasonal = np.array(
        [robust_fit(calendar_changes[:, k], own[k], CALENDAR_PENALTY) for own, k in zip(changes, known, strict=True)]
    ) @ calendar.astype(float)
    anomaly = logs - seasonal
    peers, unit = _alike(_changes(anomaly, 2), barred, DAILY_PEERS), _sizes(_changes(anomaly, 2))
    shared = _middle_peer((anomaly - running_median(anomaly, 365)) / unit, peers, 9) * unit
    for _ in range(2):
        own = anomaly - shared
        own -= running_median(own, 365)
        limits = 2 * _sizes(_changes(own, 7)), 4 * _sizes(_changes(own, 1))
        signal = shared + _while_small(own, running_median(own, 7), *limits)
        signal_changes = _changes(signal, *CHANGE_DAYS)
        for row, (chosen, k) in enumerate(zip(peers, known, strict=True)):
            penalty = np.r_[np.full(len(calendar), CALENDAR_PENALTY), np.full(len(chosen), PEER_PENALTY)]
            fit = robust_fit(np.vstack([calendar_changes, signal_changes[chosen]])[:, k], changes[row, k], penalty)
            shared[row] = fit @ np.vstack([calendar, signal[chosen]]) - seasonal[row]
    return np.asarray(anomaly - shared)


def _shared_anomaly(
    anomaly: np.ndarray, usable: np.ndarray, slot: np.ndarray, barred: Sequence[np.ndarray]
) -> np.ndarray:
    """The part of each half-hourly anomaly that the peers share, over half-hours, hours and days."""
    sample = thinned(max(anomaly.shape[1] - 6, 0))
    peers, unit = (
        _alike(anomaly.take(sample + 6, axis=1) - anomaly.take(sample, axis=1), barred, HOURLY_PEERS),
        _sizes(anomaly),
    )
    shared = _middle_peer(anomaly / unit, peers, 5) * unit
    hour = 2 * np.pi * slot / DAY
    waves = np.array([np.sin(hour), np.cos(hour)], "float32")
    bands = np.empty((3, *anomaly.shape), "float32")

    def fresh(series: np.ndarray, at: np.ndarray) -> np.ndarray:
        return np.asarray(series.take(at + 1, axis=-1) - MEMORY * series.take(at, axis=-1))

    # The first pass only prepares the second, so it makes do with half the rows.
    for rows in (sample[::2], sample):
        for row, own in enumerate(anomaly - shared):
            slow_limit = 2.5 * _sizes(_changes(daily_means(own[None]), 2))[0]
            # Every third stamp gives much the same day's median, in a quarter of the time.
            slow = np.repeat(running_median(own[::3], DAY // 3 + 1), 3)[1 : len(own) + 1]
            slow = np.pad(slow, (0, len(own) - len(slow)), "edge")
            signal = shared[row] + _while_small(own, slow, slow_limit, 4 * _sizes(_changes(own[None], 6))[0])
            bands[:, row] = signal, uniform_filter1d(signal, 9), uniform_filter1d(signal, DAY + 1)
        sampled, weights = fresh(bands, rows), np.zeros((len(peers), len(bands), len(peers)), "float32")
        for row, chosen in enumerate(peers):
            if len(chosen):
                # Substations differ in how they answer heat against cold, and by the hour.
                common = bands[1, chosen[:5]].mean(axis=0)
                bends = np.vstack([np.abs(common), waves * common])
                x, y = np.vstack([*sampled[:, chosen], fresh(bends, rows)]), fresh(anomaly[row], rows)
                is_usable = usable[row, rows] & usable[row, rows + 1]
                fit = robust_fit(x.compress(is_usable, axis=1), y[is_usable], PEER_PENALTY, rounds=2)
                weights[row][:, chosen] = fit[: -len(bends)].reshape(len(bands), -1)
                shared[row] = fit[-len(bends) :] @ bends
        shared += weights.reshape(len(peers), -1) @ bands.reshape(-1, anomaly.shape[1])
    return np.asarray(shared)


def _while_small(own: np.ndarray, slow: np.ndarray, slow_limit: np.ndarray, quick_limit: np.ndarray) -> np.ndarray:
    """The series, with its lasting and its brief departures each faded out beyond their limit."""
    parts = (slow, slow_limit), (_or_zero(own - slow), quick_limit)
    return np.asarray(sum(part / (1 + np.square(np.square(part / limit))) for part, limit in parts))


def _alike(changes: np.ndarray, barred: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """For each substation, those whose changes are most like its own."""
    clipped = _or_zero(np.clip(changes / _sizes(changes), -3, 3))
    clipped /= np.linalg.norm(clipped, axis=1, keepdims=True) + 1e-9
    ranked = np.argsort(-(clipped @ clipped.T), axis=1, kind="stable")
    allowed = [others[~np.isin(others, [own, *barred[own]])] for own, others in enumerate(ranked)]
    return [others[: most if len(others) >= LEAST_PEERS else 0] for others in allowed]


def _middle_peer(values: np.ndarray, peers: list[np.ndarray], most: int) -> np.ndarray:
    filled, middle = _or_zero(values), np.zeros_like(values)
    for row, chosen in enumerate(peers):
        if ordered := [filled[peer] for peer in chosen[:most]]:
            # Swapping whole series is far quicker than sorting a few values at every stamp.
            for turn in range(len(ordered)):
                for low in range(turn % 2, len(ordered) - 1, 2):
                    pair = ordered[low : low + 2]
                    ordered[low : low + 2] = np.minimum(*pair), np.maximum(*pair)
            middle[row] = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    return middle


def _or_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def _changes(values: np.ndarray, *lags: int) -> np.ndarray:
    return np.concatenate([values[:, lag:] - values[:, :-lag] for lag in lags], axis=1)


def _sizes(values: np.ndarray) -> np.ndarray:
    """Each row's typical size, as a column."""
    return np.array([[typical_size(row[np.isfinite(row)]) + 1e-4] for row in values], values.dtype)
