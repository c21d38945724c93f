import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.labelling.cards import Label, real_cards
from lsc_helpers.experiments.labelling.labelled_set import labelled_set
from lsc_helpers.experiments.labelling.rules import rules_labels
from lsc_helpers.sources.load import load_study

LARGE_AND_LONG = ("25% or more", "over 1 day")


def seen(mw, stamps=100, receivers=None, start=2000):
    return Label("conserved", "high", start, start + stamps, (0, 0), 0, receivers or {}, (mw, mw, mw))


@pytest.mark.parametrize("ids", [("Ashby", "Brook"), (7, 12), ("007", "North 2")])
def test_the_share_of_the_receiving_load_is_filled_whether_ids_are_text_or_numbers(tmp_path, ids):
    times = pd.date_range("2023-01-01", periods=100 * 48, freq="30min", tz="UTC", name="time")
    power = pd.DataFrame(np.random.default_rng(0).normal([10, 5], 0.02, (len(times), 2)), times, ids)
    power.iloc[2400:2496] += [-2, 2]
    power.to_csv(tmp_path / "power.csv")
    log = {"side_a": [ids[0]], "side_b": [ids[1]], "start": ["2023-02-20 00:00"], "end": ["2023-02-22 00:00"]}
    pd.DataFrame(log).to_excel(tmp_path / "log.xlsx", index=False)
    (tmp_path / "study.yml").write_text("timezone: UTC\npower: power.csv\nswitching_log: log.xlsx\n")
    study = load_study(tmp_path / "study.yml")
    cards = real_cards(study)
    [row] = labelled_set(study, cards, rules_labels(study, cards), [LARGE_AND_LONG]).rows().itertuples()
    assert (row.donor, row.receivers) == (str(ids[0]), (str(ids[1]),))
    assert row.share_of_receiving == pytest.approx(0.4, abs=0.01)
    assert not row.dont_care


@pytest.mark.parametrize(
    ("label", "share", "dont_care"),
    [
        (seen(6, receivers={1: 0.5, 2: 0.5}), 0.3, False),
        (seen(4, receivers={1: 0.5, 2: 0.5}), 0.2, True),
        (seen(6, 40, {1: 1}), 0.6, True),
        (seen(1.5), 0.3, False),
        (seen(0.35), 0.07, False),
        (seen(0.1), 0.02, True),
        (seen(6, start=-3), np.nan, True),
    ],
)
def test_only_trusted_bands_may_score(logged_chain, label, share, dont_care):
    study = logged_chain(("a", "b", "2023-02-11 16:00", "2023-02-13 18:00"))
    [event] = labelled_set(
        study, real_cards(study), [label], [LARGE_AND_LONG, ("under 10%", "over 1 day")]
    ).events.itertuples()
    assert event.share_of_receiving == pytest.approx(share, abs=0.005, nan_ok=True)
    assert event.dont_care == dont_care


def test_one_transfer_seen_from_two_operations_is_one_shift(logged_chain):
    study = logged_chain(
        ("a", "b", "2023-02-11 13:00", "2023-02-13 18:00"), ("a", "", "2023-02-11 16:00", "2023-02-13 18:00")
    )
    assert list(labelled_set(study, real_cards(study), [seen(2), seen(2)], []).events.id) == ["C2"]
    assert len(labelled_set(study, real_cards(study), [Label("not_visible")] * 2, [])) == 0
