"""An MVA meter reads export as if it were demand. Where solar is the cause, the sign can be put back."""

import numpy as np
from scipy.ndimage import label

from lsc_helpers.expected.generation.references import References, dark_level
from lsc_helpers.expected.scales import by_day
from lsc_helpers.expected.smoothing import bridged, running_median

# The flow must pass near zero, under this share of the demand, in daylight on this share of the days.
NEAR_ZERO, CROSSING_DAYS = 0.15, 0.03
# Solar output is tried at these multiples of the demand, and again at those of the days around.
SIZES = np.r_[0, np.geomspace(0.4, 12, 28)].astype("float32")
NEARBY_DAYS = 15
# Demand is never this many times the dark hours' level while the sun is above this share of the day's highest.
MOST_DEMAND, BRIGHT = 1.35, 0.5


def with_sign(size: np.ndarray, references: References) -> np.ndarray:
    """The readings, with those that must be export negated. They are as they were if the flow never nears zero."""
    sun = references.sun
    demand = dark_level(size, sun)
    share = by_day(np.nan_to_num(size / np.where(demand > 0, demand, np.nan), nan=1))
    is_low, is_light = share < NEAR_ZERO, by_day(sun) > 0
    is_low.ravel()[len(size) :] = False
    by_light, by_dark = ((is_low & when).any(axis=1).mean() for when in (is_light, ~is_light))
    if by_light < max(CROSSING_DAYS, 3 * by_dark):
        return size

    sky = by_day(references.solar.mean(axis=0) if len(references.solar) else sun)
    misfits = np.array([(np.abs(np.abs(1 - each * sky) - share) * is_light).sum(axis=1) for each in SIZES])
    sizes = SIZES[misfits.argmin(axis=0)]
    exports_nearby = running_median(bridged((is_low & is_light).any(axis=1).astype(float)), NEARBY_DAYS) > 0
    if len(references.solar):
        sizes = np.median([sizes, running_median(sizes, NEARBY_DAYS)], axis=0)
    is_export = sizes[:, None] * sky > 1
    # The flow crosses zero twice in a day of export. Without a low reading, the day's fit may be a mirror image.
    has_crossed = (np.where(is_light, share, 1).min(axis=1) < 3 * NEAR_ZERO) | exports_nearby
    is_bright = by_day(sun) > BRIGHT * by_day(sun).max(axis=1, keepdims=True)
    is_export |= is_bright & (share > MOST_DEMAND) & (sizes[:, None] > 0)
    is_export = (is_export & has_crossed[:, None]).ravel()
    # The sign cannot change between two high readings.
    runs, _ = label((is_bright & (share > 1)).ravel())
    is_export |= np.isin(runs, runs[is_export & (runs > 0)])
    return np.where(is_export[: len(size)], -size, size)
