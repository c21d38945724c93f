import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.labelling.known_cards import Dealer
from lsc_helpers.experiments.labelling.leakage import card_metadata, separation
from lsc_helpers.runtime.project import current_project
from lsc_helpers.runtime.settings import read_mapping
from lsc_helpers.shifts.operations import plausible_operations

LEVEL = read_mapping(current_project() / "params" / "03_labeller_gate.yml")["leakage_level"]


def moved(operations, by):
    return operations.assign(start=operations.start + by, end=operations.end + by)


def at_five_past(operations):
    return operations.assign(
        **{edge: operations[edge].dt.floor("30min") + pd.Timedelta("5min") for edge in ("start", "end")}
    )


def always_metered(operations):
    return operations[operations.side_b != ""]


def at_any_hour(operations):
    return moved(operations, pd.to_timedelta(np.random.default_rng(0).integers(24, size=len(operations)), unit="h"))


@pytest.fixture(scope="module")
def leakage(small_study):
    operations = plausible_operations(small_study, 540, np.random.default_rng(0))
    operations = operations[operations.end < small_study.times[-49]]

    def metadata(operations, counts, seed):
        return card_metadata(
            small_study, [known.card for known in Dealer(small_study, operations).deal(counts, [seed])]
        )

    placebos = metadata(operations, {"placebo": 120}, 0)
    return lambda flaw: separation(metadata(flaw(operations), {"injected": 150, "jittered": 30}, 1), placebos)


def test_our_cards_leak_nothing(leakage):
    assert leakage(lambda operations: operations).p_value > 0.05


def test_the_published_first_set_is_caught(leakage):
    result = leakage(lambda operations: at_five_past(always_metered(at_any_hour(operations))))
    assert result.auc > 0.95
    assert result.p_value < LEVEL


@pytest.mark.parametrize(("flaw", "word"), [(at_five_past, "minute"), (always_metered, "side B"), (at_any_hour, "")])
def test_each_of_its_flaws_is_caught_alone(leakage, flaw, word):
    result = leakage(flaw)
    assert result.p_value < LEVEL
    assert word in result.column
