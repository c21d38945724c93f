"""Whether the readings rule out a size that a person has typed, in a table of known transfers or in the workbench."""

import pandas as pd

from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.study.model import Study

# A size must lie between these multiples of the most that its substations have carried.
LEAST_OF_PEAK, MOST_OF_PEAK = 0.001, 2.0
# With the load put back, a donor's mean is at most this multiple of its peak, if most of its record lies outside.
MOST_RESTORED = 1.2
# A receiver that was empty before gains all that it meters, give or take this share.
METERED_SLACK = 0.05


def size_fault(shift: Shifts, study: Study) -> str | None:
    """Why the single event in `shift` cannot be of its size, if it has one and cannot."""
    size, peaks = shift.events.moved_mw.iloc[0], study.power[shift.legs.substation].abs().max().fillna(0)
    if not LEAST_OF_PEAK * peaks.max() <= size <= MOST_OF_PEAK * peaks.max() and size > 0:
        return f"{size:,g} MW cannot be right, as {peaks.idxmax()} peaks at {peaks.max():,.4g}"
    for leg in shift.timed_legs().itertuples():
        power = study.power[leg.substation]
        is_during = (study.times >= leg.start) & ~(study.times >= leg.end)
        metered = power[is_during].mean()
        if leg.mw < 0 and _is_beyond_donor(-leg.mw, metered, power[~is_during], power[is_during].count()):
            return (
                f"{leg.substation} peaks at {power.max():,.4g} MW and still metered {metered:,.4g} on average then, "
                f"so it cannot have lost {-leg.mw:,.4g}"
            )
        if leg.mw > 0 and leg.mw > (1 + METERED_SLACK) * (metered - min(power.min(), 0)):
            return f"{leg.substation} metered {metered:,.4g} MW on average then, so it cannot have gained {leg.mw:,.4g}"
    return None


def _is_beyond_donor(lost: float, metered: float, outside: pd.Series, stamps_during: int) -> bool:
    # A record that mostly shows the donor without the load says little of what it can carry.
    seasons_unseen = 1 if outside.count() > stamps_during else MOST_OF_PEAK
    return bool(metered + lost > seasons_unseen * MOST_RESTORED * outside.abs().max())
