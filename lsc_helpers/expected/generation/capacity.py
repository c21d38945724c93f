"""One substation's solar and wind output, from how its readings answer the sun and the wind.

Demand repeats from day to day and the weather does not, so the fits are to changes from the same time on other days.
"""

from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import nnls

from lsc_helpers.expected.generation.references import References, dark_level, dips_at_noon
from lsc_helpers.expected.scales import NORMAL_80, typical_size
from lsc_helpers.expected.smoothing import bridged, by_stamp
from lsc_helpers.study.time import DAY, HOUR, WEEK, thinned

# Demand answers the weather too, so generation is claimed only above this share of the peak, and if it explains this
# share of the readings' changes in the hours when it runs.
LEAST_OF_PEAK, LEAST_EXPLAINED = 0.1, 0.15
# Capacity is the median of so many weeks, or near either end of the record of at least so many. A farm that is
# moved away for some months then stands out, and one that is connected for good does not.
CAPACITY_WEEKS, FEWEST_WEEKS = 53, 9
# No capacity is known better than this share. With no cloud to go by, it is known to the second.
LEAST_DOUBT, ROUGH = 0.08, 0.3
# The trust in a reading halves where generation's error is as large as the rest. It is never under this.
LEAST_CALM = 0.003
MOST_UNSEEN = 0.5
# Demand that is counted as export is negative in this share of the dark hours.
REVERSED_SHARE = 0.9
# The level is bridged across generating hours with weights that reach this far.
BRIDGE = 12 * HOUR + 1


@dataclass(frozen=True)
class Capacity:
    """MW at the record's end, with an 80% interval."""

    mw: float = 0.0
    low: float = 0.0
    high: float = 0.0


@dataclass(frozen=True)
class Generation:
    """By stamp. output: MW, under the normal arrangement. calm: from 0 to 1, how far a reading shows demand."""

    output: np.ndarray
    calm: np.ndarray
    solar: Capacity
    wind: Capacity

    def steadied(self, residual: np.ndarray) -> np.ndarray:
        """With local cloud and gusts taken out: nights and calms stay as they are, and carry the level between."""
        weight = np.where(np.isfinite(residual), self.calm, 0)
        total, count = (_bridge(each) for each in (weight * np.nan_to_num(residual), weight))
        level = total / np.maximum(count, LEAST_CALM / BRIDGE**2)
        return np.asarray(level + self.calm * (residual - level), "float32")


def fit_generation(power: np.ndarray, references: References) -> Generation | None:
    """None where the readings show no solar and no wind."""
    if np.count_nonzero(np.isfinite(power)) < 2 * WEEK:
        return None
    # Demand falls below a cloudy day's for many reasons, so the substations' own sky is no proof of solar.
    has_solar = dips_at_noon(power, references.sun, references.is_noon)
    skies = np.vstack([references.solar, references.sky]) if has_solar else references.solar
    solar_shape, wind_shape = _shapes(power, skies, references)
    if not (has_solar or solar_shape.any() or wind_shape.any()):
        return None
    wind, wind_capacity = _over_time(power + solar_shape, wind_shape, references)
    solar, solar_capacity = _over_time(power + wind, solar_shape, references)
    if has_solar and not solar_shape.any():
        solar, solar_capacity = _under_a_mean_sky(power + wind, references)
    # A reading of exactly zero is a meter that is off.
    output = np.where(power == 0, 0, solar + wind).astype("float32")
    return Generation(output, _calm(power + output, output), solar_capacity, wind_capacity)


def looks_reversed(power: np.ndarray, sun: np.ndarray) -> bool:
    """Whether readings that show no generation are negative in the dark, and so seem to count demand as export."""
    dark = power[(sun == 0) & np.isfinite(power)]
    return bool(len(dark) > WEEK and (dark < 0).mean() > REVERSED_SHARE)


def _shapes(power: np.ndarray, skies: np.ndarray, references: References) -> tuple[np.ndarray, np.ndarray]:
    """Solar and wind MW by stamp, each at one capacity for the whole record, or zeros."""
    shapes, solar_rows = np.vstack([skies, references.wind]), len(skies)
    found = np.zeros((2, len(power)), "float32")
    rows = DAY + thinned(len(power) - DAY)
    rows = rows[np.isfinite(power[rows] - power[rows - DAY]) & references.is_like_yesterday[rows]]
    if len(shapes) and len(rows) > DAY:
        falls, changes = power[rows - DAY] - power[rows], shapes[:, rows] - shapes[:, rows - DAY]
        sizes, peak = _robust_sizes(changes, falls), np.quantile(np.abs(power[rows]), 0.99)
        for kind, own in enumerate((slice(solar_rows), slice(solar_rows, None))):
            explained, left = sizes[own] @ changes[own], falls - sizes @ changes
            runs = np.abs(explained) > np.median(np.abs(explained))
            is_clear = (
                typical_size(left[runs]) ** 2 < (1 - LEAST_EXPLAINED) * typical_size((left + explained)[runs]) ** 2
            )
            if is_clear and sizes[own].sum() > LEAST_OF_PEAK * peak:
                found[kind] = sizes[own] @ shapes[own]
    return found[0], found[1]


def _robust_sizes(changes: np.ndarray, falls: np.ndarray) -> np.ndarray:
    """Least squares with no negative size, and little weight on large errors."""
    root = np.ones(len(falls))
    for _ in range(2):
        sizes = nnls((changes * root).T, falls * root)[0]
        errors = falls - sizes @ changes
        root = (1 + (errors / (3 * typical_size(errors))) ** 2) ** -0.5
    return np.asarray(sizes)


def _under_a_mean_sky(power: np.ndarray, references: References) -> tuple[np.ndarray, Capacity]:
    """With nothing to show the cloud, output is the usual fall below the dark hours, and capacity the deepest."""
    falls = (dark_level(power, references.sun) - power)[references.is_noon]
    usual = max(np.nanmedian(falls / references.sun[references.is_noon]), 0)
    deepest = float(np.nanquantile(falls, 0.98))
    return usual * references.sun, Capacity(deepest, (1 - ROUGH) * deepest, (1 + ROUGH) * deepest)


def _over_time(power: np.ndarray, shape: np.ndarray, references: References) -> tuple[np.ndarray, Capacity]:
    """The shape at a capacity that grows or steps."""
    if not shape.any():
        return shape, Capacity()
    falls, changes = (np.r_[np.zeros(DAY), each] for each in (power[:-DAY] - power[DAY:], shape[DAY:] - shape[:-DAY]))
    changes = np.where(np.isfinite(falls) & references.is_like_yesterday, changes, 0)
    weeks = np.arange(0, len(power), WEEK)
    top, bottom = (np.add.reduceat(each, weeks) for each in (np.nan_to_num(falls) * changes, changes**2))
    ratios = bridged(np.where(bottom > 0.1 * np.median(bottom), top / np.maximum(bottom, bottom.max() * 1e-9), np.nan))
    places = np.arange(len(weeks))
    reaches = np.clip(np.minimum(places, places[::-1]), FEWEST_WEEKS // 2, CAPACITY_WEEKS // 2)
    windows = [ratios[max(place - reach, 0) : place + reach + 1] for place, reach in zip(places, reaches, strict=True)]
    by_week = np.array([max(median(window.tolist()), 0) for window in windows])
    output = shape * by_stamp(np.repeat(by_week, 7), len(shape))

    latest = ratios[-2 * FEWEST_WEEKS :]
    # A farm under other cloud than its reference answers it only in part, and the rest of its swings show as noise.
    runs = np.abs(changes) > np.quantile(np.abs(changes), 0.8)
    left = (falls - np.r_[np.zeros(DAY), output[DAY:] - output[:-DAY]])[runs]
    unseen = min(typical_size(left) / typical_size(changes[runs]), MOST_UNSEEN)
    mw = float(np.median(latest) * shape.max() * np.hypot(1, unseen))
    error = typical_size(latest - np.median(latest)) / len(latest) ** 0.5 * shape.max()
    reach = NORMAL_80 * float(np.hypot(error, LEAST_DOUBT * mw))
    return output.astype("float32"), Capacity(max(mw, 0), max(mw - reach, 0), max(mw + reach, 0))


def _calm(demand: np.ndarray, output: np.ndarray) -> np.ndarray:
    """The error of `output` is taken to be a fixed share of what is expected around then."""
    expected = uniform_filter1d(output, 2 * HOUR + 1)
    changes = demand[DAY:] - demand[:-DAY]
    larger = np.maximum(expected[DAY:], expected[:-DAY])[np.isfinite(changes)]
    changes = changes[np.isfinite(changes)]
    low, high = np.quantile(larger, [0.2, 0.75])
    quiet, busy = typical_size(changes[larger <= low]), typical_size(changes[larger >= high])
    share = max(busy**2 - quiet**2, 0) ** 0.5 / max(larger[larger >= high].mean(), quiet)
    return np.maximum(1 / (1 + (share * expected / quiet) ** 2) ** 2, LEAST_CALM).astype("float32")


def _bridge(values: np.ndarray) -> np.ndarray:
    return np.asarray(uniform_filter1d(uniform_filter1d(values.astype(float), BRIDGE), BRIDGE))
