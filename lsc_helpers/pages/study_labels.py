"""The labels that a page scores against."""

from dataclasses import dataclass, replace

from lsc_helpers.pages.cells import run_cells
from lsc_helpers.shifts.operations import logged_operations
from lsc_helpers.shifts.tables import Shifts, make_shifts, shifts_from_rows
from lsc_helpers.study.model import Study


@dataclass(frozen=True)
class StudyLabels:
    """Events have `dont_care`: such a label is neither a miss nor a false alarm. `source` is a phrase for prose."""

    shifts: Shifts
    source: str

    @property
    def scored(self) -> Shifts:
        """The labels that may score a detector."""
        return self.shifts.where(~self.shifts.events.dont_care)


def study_labels(study: Study, gate_notebook: str) -> StudyLabels:
    """The user's labelled shifts, or else the labelled set made by the cells of `gate_notebook` tagged `labels`.

    The calling notebook lists that name in `depends_on`, and is rebuilt whenever the gate changes.
    """
    if study.labelled_shifts is not None:
        return _trusting_all(shifts_from_rows(study.labelled_shifts), "the study's own labelled shifts")
    if logged_operations(study).empty:
        return _trusting_all(make_shifts(), "no labels")
    gate = run_cells(gate_notebook, "labels", whole_study=study)
    where = "" if gate["study"] is study else f" at {len(gate['study'].ids)} sampled substations"
    return StudyLabels(gate["labelled"], f"the {gate['best']} labeller's labels of the switching log{where}")


def _trusting_all(shifts: Shifts, source: str) -> StudyLabels:
    return StudyLabels(replace(shifts, events=shifts.events.assign(dont_care=False)), source)
