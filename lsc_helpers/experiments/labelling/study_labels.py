"""The labels that a page scores against."""

from dataclasses import dataclass

from lsc_helpers.experiments.labelling.cards import real_cards
from lsc_helpers.experiments.labelling.deck import deal_deck
from lsc_helpers.experiments.labelling.gate_results import GateDesign, best_result, run_gate
from lsc_helpers.experiments.labelling.labelled_set import labelled_set, trusted_bands, trusting_all
from lsc_helpers.pages.parameters import NotebookParameters
from lsc_helpers.shifts.tables import Shifts, make_shifts, shifts_from_rows
from lsc_helpers.study.model import Study, sample_substations


class GateParameters(NotebookParameters, GateDesign):
    """The labeller gate's parameters, which the pages that use its labels read too."""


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
    """The user's labelled shifts, or else the labelled set that `gate_notebook` publishes. Each costly step is cached.

    A notebook that gives that name in quotes is rebuilt whenever the gate's parameters change.
    """
    if study.labelled_shifts is not None:
        return StudyLabels(trusting_all(shifts_from_rows(study.labelled_shifts)), "the study's own labelled shifts")
    design = GateParameters.load(gate_notebook)
    sample = sample_substations(study, design.most_substations)
    if not (cards := real_cards(sample)):
        return StudyLabels(trusting_all(make_shifts()), "no labels")
    best = best_result(run_gate(sample, deal_deck(sample, design.cards, design.seed), design))
    where = "" if sample is study else f" at {len(sample.ids)} sampled substations"
    return StudyLabels(
        labelled_set(sample, cards, best.labeller(cards), trusted_bands(best)),
        f"the {best.name} labeller's labels of the switching log{where}",
    )
