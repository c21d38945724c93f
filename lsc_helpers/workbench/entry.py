"""A shift as the text in the review's boxes, and back."""

import csv
import io
import math
from collections.abc import Mapping

import pandas as pd

from lsc_helpers.figures.readings import substation_labels
from lsc_helpers.figures.shift import UNMETERED
from lsc_helpers.history.decision_log import check_figures
from lsc_helpers.history.switched import LEAST_UNMETERED
from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.shifts.tables import Shifts, shifts_from_rows
from lsc_helpers.sources.cells.ids import IdMatcher
from lsc_helpers.study.model import Study
from lsc_helpers.workbench.controls import clock_text, read_clock
from lsc_helpers.workbench.form import DONOR, END, FIGURE_BOXES, MW, NOTE, RECEIVERS, START
from lsc_helpers.workbench.session import Session


def box_texts(shift: Shifts, study: Study) -> dict[str, str]:
    if not len(shift):
        return dict.fromkeys([*FIGURE_BOXES, NOTE], "")
    event, labels, line = shift.rows().iloc[0], substation_labels(study), io.StringIO()
    rest = 1 - shift.legs.mw.clip(lower=0).sum() / event.moved_mw
    receivers = [*labels[list(event.receivers)], *([UNMETERED] if event.receivers and rest > LEAST_UNMETERED else [])]
    csv.writer(line, lineterminator="").writerow(receivers)
    return {
        START: clock_text(event.start, study.timezone),
        END: clock_text(event.end, study.timezone),
        DONOR: labels.get(event.donor, ""),
        RECEIVERS: line.getvalue(),
        MW: f"{event.moved_mw:.4g}" if event.moved_mw > 0 else "",
        NOTE: event.note,
    }


def typed_shift(texts: Mapping[str, str], replaces: Shifts | None, session: Session) -> Shifts:
    """The shift in the boxes. The readings give new receivers their shares, and the size if that box is empty."""
    study, zone = session.study, session.study.timezone
    donor, receivers = route = _route(texts, study)
    fields = {
        "start": read_clock(texts[START], zone, START),
        "end": read_clock(texts[END], zone, END) if texts[END].strip() else pd.NaT,
        "donor": donor,
        "receivers": tuple(sorted(filter(None, receivers))),
        "moved_mw": typed_size(texts[MW], MW),
    }
    shift = shifts_from_rows(pd.DataFrame([fields]))
    check_figures(shift, study)
    is_sized = fields["moved_mw"] > 0
    if is_sized and replaces is not None and route == _route(box_texts(replaces, study), study):
        model = replaces
    elif is_sized and len(receivers) < 2:
        return shift
    else:
        model = session.sized_by_readings(shift, replaces)
    size = fields["moved_mw"] if is_sized else model.events.moved_mw.iloc[0]
    shares = model.legs.mw / model.events.moved_mw.iloc[0]
    if not (donor and "" in receivers):
        shares = shares.mask(shares > 0, shares / shares[shares > 0].sum())
    legs = model.legs[["substation"]].assign(id=shift.events.id.iloc[0], mw=shares * size)
    return Shifts(shift.events.assign(moved_mw=size), legs)


def _route(texts: Mapping[str, str], study: Study) -> tuple[str, set[str]]:
    """The donor and the receivers, with "" for an unmetered one."""
    donor, typed = _substation(texts[DONOR], study, DONOR), texts[RECEIVERS]
    is_one_name = typed in set(substation_labels(study))
    names = [typed] if is_one_name else next(csv.reader([typed], skipinitialspace=True), [])
    receivers = {_substation(name, study, RECEIVERS) for name in names if name.strip()}
    if donor and donor in receivers:
        raise LscError(f"{RECEIVERS}: the donor cannot also be a receiver.")
    return donor, receivers


def _substation(text: str, study: Study, box: str) -> str:
    """By its label or its id, in any case."""
    labels = substation_labels(study)
    found = list(labels.index[labels == text]) or IdMatcher(study.ids, names=labels.to_dict()).candidates(text.strip())
    if len(found) == 1:
        return str(found[0])
    if text.strip().casefold() in ("", UNMETERED):
        return ""
    commas = " Put commas between receivers." if box == RECEIVERS else ""
    raise LscError(f"{box}: '{text}' does not name one substation. {suggestion(text, labels)}{commas}")


def typed_size(text: str, box: str) -> float:
    if not text.strip():
        return math.nan
    if not math.isfinite(size := float(pd.to_numeric(text.strip(), errors="coerce"))):
        raise LscError(f"{box}: '{text}' is not a number. Write it like 1.25, or leave it empty to use the readings.")
    return size
