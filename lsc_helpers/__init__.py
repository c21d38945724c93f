"""Load Shift Screen: find load moved between substations in half-hourly power readings. See docs/python.md."""

from typing import TYPE_CHECKING, Any

# Never run, but read by editors, and by the code fingerprints that decide when a cached result is stale.
if TYPE_CHECKING:
    from lsc_helpers.detectors.fitted_scores import fit_logistic
    from lsc_helpers.detectors.single_series import measure_steps, past_only_steps
    from lsc_helpers.evaluation.budget import budget_threshold, charge, charged_alarms, scaled_budget
    from lsc_helpers.evaluation.intervals import Estimate, ratio_interval, wilson
    from lsc_helpers.evaluation.recall import weighted_recall
    from lsc_helpers.evaluation.step_trials import hold_to_budget, run_step_trial, training_examples
    from lsc_helpers.expected.fit import expected_power
    from lsc_helpers.figures.intervals import interval_figure
    from lsc_helpers.figures.shift import shift_figure
    from lsc_helpers.history.screen import Screen, screen
    from lsc_helpers.pages import show
    from lsc_helpers.pages.parameters import NotebookParameters, PublishedFigure, Share, load_parameters
    from lsc_helpers.pages.prose import beside, count, day, listing, number, percent, plain
    from lsc_helpers.pages.study_labels import study_labels
    from lsc_helpers.runtime.errors import LscError
    from lsc_helpers.shifts.injection import Route, inject, injected_shifts, make_injection
    from lsc_helpers.shifts.matching import is_found
    from lsc_helpers.shifts.tables import Shifts, shifts_from_rows
    from lsc_helpers.sources.frames import make_study
    from lsc_helpers.sources.load import load_simulation, load_study
    from lsc_helpers.sources.simulator.simulate import simulate
    from lsc_helpers.study.model import Study, sample_substations
    from lsc_helpers.study.time import DAY, HOUR, WEEK

_HOMES = {
    "runtime.errors": ["LscError"],
    "study.model": ["Study", "sample_substations"],
    "sources.load": ["load_study", "load_simulation"],
    "sources.frames": ["make_study"],
    "sources.simulator.simulate": ["simulate"],
    "shifts.tables": ["Shifts", "shifts_from_rows"],
    "shifts.injection": ["Route", "make_injection", "inject", "injected_shifts"],
    "shifts.matching": ["is_found"],
    "expected.fit": ["expected_power"],
    "history.screen": ["Screen", "screen"],
    "evaluation.intervals": ["Estimate", "wilson", "ratio_interval"],
    "evaluation.recall": ["weighted_recall"],
    "figures.intervals": ["interval_figure"],
    "figures.shift": ["shift_figure"],
    "pages.prose": ["beside", "count", "day", "listing", "number", "percent", "plain"],
    "study.time": ["DAY", "HOUR", "WEEK"],
    "pages.parameters": ["NotebookParameters", "PublishedFigure", "Share", "load_parameters"],
    "pages.study_labels": ["study_labels"],
    "detectors.single_series": ["measure_steps", "past_only_steps"],
    "detectors.fitted_scores": ["fit_logistic"],
    "evaluation.budget": ["budget_threshold", "charge", "charged_alarms", "scaled_budget"],
    "evaluation.step_trials": ["hold_to_budget", "run_step_trial", "training_examples"],
    "pages": ["show"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lsc --help` does not wait for pandas."""
    for home, names in _HOMES.items():
        if name in names:
            # `fromlist` also finds a name that is a submodule.
            return getattr(__import__(f"{__name__}.{home}", fromlist=[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """What JupyterLab offers after `lsc.`."""
    return __all__
