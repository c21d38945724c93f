"""The screen's shifts as a reader sees them, with substations by name."""

import pandas as pd

from lsc_helpers.figures.shift import UNMETERED
from lsc_helpers.shifts.tables import Shifts, hours_in_force
from lsc_helpers.study.model import Study


def shift_table(study: Study, shifts: Shifts) -> pd.DataFrame:
    """One row per event, in their order. The closure and note columns are there only if any has one."""
    rows, names = shifts.rows(), study.substations.name.to_dict()
    table = pd.DataFrame(
        {
            "Shift": rows.id,
            "Start": rows.start,
            "End": rows.end,
            "Donor": [names.get(donor, UNMETERED) for donor in rows.donor],
            "Receivers": ["; ".join(map(names.__getitem__, ids)) or UNMETERED for ids in rows.receivers],
            "Moved (MW)": rows.moved_mw.round(3),
            "Hours": hours_in_force(rows, study),
            "Chance": rows.chance.round(3),
            "Status": rows.status,
            "Kind": rows.kind.mask(rows.permanent, "permanent " + rows.kind),
            "Source": rows.source,
            "Closure": rows.closure,
            "Note": rows.note,
        }
    )
    return table.drop(columns=[name for name in ("Closure", "Note") if (table[name] == "").all()])
