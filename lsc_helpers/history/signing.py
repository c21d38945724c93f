"""An analyst accepts a peak, or sets it with a reason. Each is a row of decisions.csv."""

import json
from numbers import Real

import numpy as np
import pandas as pd

from lsc_helpers.history.decision_log import PEAK, append_row, holding, read_log, standing_decisions
from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.study.model import Study

# A peak that moves by more than this share after it was signed is marked again.
CHANGED = 0.01
# A peak can be set within this factor of what the screen gives.
MOST_FACTOR = 5


def peak_ids(peaks: pd.DataFrame) -> pd.Series:
    return PEAK + peaks.substation.astype("str") + " " + peaks.season.astype("str") + " " + peaks.year.astype("str")


def with_signatures(peaks: pd.DataFrame, study: Study) -> pd.DataFrame:
    """With `status`, `signed_peak` and `note`. A signed peak needs no review, unless it has changed since."""
    standing = standing_decisions(read_log(study), of_peaks=True).query("status != 'unreviewed'").set_index("id")
    then = pd.Series([next(iter(json.loads(text).values())) for text in standing.screen_legs], standing.index, float)
    ids = peak_ids(peaks)
    signed, was = ids.map(standing.moved_mw).astype(float), ids.map(then).astype(float)
    has_changed = (peaks.current_peak - was).abs() > CHANGED * was.abs()
    since = pd.Series([f"it was {mw:,.4g} when it was signed" for mw in was], peaks.index, "str")
    return peaks.assign(
        review=peaks.review.where(signed.isna(), "").mask(has_changed, since),
        status=ids.map(standing.status.replace("corrected", "set")).astype("str").fillna("unreviewed"),
        signed_peak=signed,
        note=ids.map(standing.note).astype("str").fillna(""),
    )


def find_peak(peaks: pd.DataFrame, substation: str, year: str | int, season: str | None) -> pd.DataFrame:
    """The one row. `season` may be left out where there is only one."""
    for name, wanted in {"substation": substation, "year": year, "season": season}.items():
        if wanted is not None:
            known, peaks = peaks[name].unique(), peaks[peaks[name] == str(wanted)]
            if peaks.empty:
                raise LscError(f"No peak has the {name} '{wanted}'. {suggestion(str(wanted), known)}")
    if len(peaks) > 1:
        raise LscError(f"That year has several peaks. Give a season: {', '.join(peaks.season)}.")
    return peaks


def record_peak(
    study: Study, peak: pd.DataFrame, mw: float | None, note: str, author: str | None, clears: bool = False
) -> None:
    """`peak` is one row of the screen's peaks. Without `mw`, its current peak is accepted."""
    row = peak.iloc[0]
    if mw is not None:
        if not note.strip():
            raise LscError("Give the reason for setting this peak, as its note.")
        if not (isinstance(mw, Real) and 1 / MOST_FACTOR < mw / np.float64(row.current_peak or np.nan) < MOST_FACTOR):
            raise LscError(
                f"A peak of {mw} cannot be right, as the screen gives {row.current_peak:,.4g}. Check the unit."
            )
    shown = float(row.current_peak)
    signed, status = (shown, "accepted") if mw is None else (float(mw), "corrected")
    decision = {"id": peak_ids(peak).iloc[0], "status": "unreviewed" if clears else status, "note": note.strip()}
    decision |= dict.fromkeys(["start", "end", "screen_start", "screen_end"], row.current_time)
    for name, size in {"legs": signed, "screen_legs": shown}.items():
        decision[name] = json.dumps({row.substation: size}, ensure_ascii=False)
    with holding(study) as (path, _):
        append_row(path, study, decision | {"moved_mw": signed}, author)
