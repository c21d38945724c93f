import numpy as np
import pytest

from lsc_helpers.detectors.single_series import END_RULES, single_series

DAY = 48


def transfer(start, end, mw=-2.0):
    residual = np.zeros((30 * DAY, 1))
    residual[start:end] = mw
    return residual


@pytest.mark.parametrize(("rule", "end"), list(zip(END_RULES, [644, 650, 650], strict=True)))
def test_a_clean_transfer_raises_its_onset_and_its_return(star, rule, end):
    study, steps = star(transfer(500, 650), unit=[0.25])
    shifts = single_series(steps, rule)
    onset = shifts.events.iloc[0]
    assert shifts.events.start.tolist() == study.times[[500, 650]].tolist()
    assert (onset.end, onset.score, onset.moved_mw) == (study.times[end], 8, 2)
    assert shifts.legs.mw.tolist() == [-2, 2]


def test_a_shift_that_never_returns_is_tracked_to_an_open_end(star):
    _, steps = star(transfer(500, None), unit=[0.25])
    assert single_series(steps, "strongest opposite step").events.end.isna().tolist() == [True]


def test_a_step_at_a_refit_is_no_candidate(star):
    study, steps = star(transfer(500, 650), unit=[0.25], refits=np.array([547]))
    assert single_series(steps).events.start.tolist() == [study.times[650]]
