from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsc_helpers import load_study
from lsc_helpers.screening import weighing
from lsc_helpers.screening.columns import CALIBRATOR_FEATURES, RANKER_FEATURES
from lsc_helpers.screening.models import Models, read_network, shipped_models
from lsc_helpers.study.model import build_study
from training.__main__ import SHIPPED, main
from training.probe import feature_summaries, stale_features
from training.readings import steady_points, with_links
from training.recipe import WORLDS, read_record
from training.worlds import make_world

# A group starts early, so that its long test does not end the run on one core.
pytestmark = pytest.mark.xdist_group("training")


def stale():
    return stale_features(read_record(SHIPPED)["features on the probe"], feature_summaries(shipped_models().ranker))


def test_the_shipped_models_are_not_stale():
    assert not stale(), "These features are new or have changed since training. Run `make models`."
    models = shipped_models()
    assert models.ranker.features == models.sizer.features == models.spread.features == list(RANKER_FEATURES)
    assert models.calibrator.features == CALIBRATOR_FEATURES


def test_a_changed_feature_is_found_stale(monkeypatch):
    features = weighing.rival_features
    monkeypatch.setattr(
        weighing, "rival_features", lambda *given: (own := features(*given)) | {"busy": own["busy"] * 0.9}
    )
    assert "busy" in stale()


def test_the_shipped_models_come_from_the_whole_recipe_on_committed_code():
    record = read_record(SHIPPED)
    assert record["settings"]["worlds"]["ranker"] == WORLDS
    assert int(record["commit"], 16)
    assert "Electricity Authority" in record["data"]["credit"]


def test_a_tiny_set_is_trained_and_recorded(tmp_path, capsys):
    (tmp_path / "study.yml").write_text("simulate: {seed: 1, substations: 6, years: 1}\n")
    assert main([str(tmp_path / "study.yml"), "--worlds", "4", "--out", str(tmp_path / "models")]) == 0
    models = Models(*(read_network(tmp_path / f"models/models.{name}.json") for name in Models.__annotations__))
    record = read_record(tmp_path / "models")
    assert models.ranker.features == list(RANKER_FEATURES)
    assert (record["data"]["substations"], record["settings"]["worlds"]["calibrator"]) == (6, 2)
    # About one chosen event in ten is true, and a model that had learnt nothing would score that.
    assert record["held-out scores"]["ranker's average precision"] > 0.25
    assert "average precision" in capsys.readouterr().out


def test_a_trial_never_replaces_the_shipped_models(capsys):
    with pytest.raises(SystemExit):
        main(["--worlds", "8"])
    assert "Give --out" in capsys.readouterr().err


def test_training_refuses_a_study_with_too_few_links(chain, tmp_path, capsys):
    chain.readings(20).rename_axis("time").to_csv(tmp_path / "power.csv")
    (tmp_path / "links.csv").write_text("a,b\na,b\n")
    (tmp_path / "study.yml").write_text("timezone: UTC\npower: power.csv\nneighbours: links.csv\n")
    assert main([str(tmp_path / "study.yml")]) == 1
    assert "only 2 of its 8 substations have a neighbour" in capsys.readouterr().err


def test_the_default_says_how_to_get_its_readings(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([]) == 1
    assert "lsc download-nz" in capsys.readouterr().err


def test_links_are_found_within_each_region_and_planted_transfers_use_them(chain):
    north, south = chain.readings(120, count=5, seed=1), chain.readings(120, count=5, seed=2).rename(columns=str.upper)
    study = with_links(build_study(pd.concat([north, south], axis=1), "UTC"))
    assert all(a.islower() == b.islower() for a, b in study.neighbours.to_numpy())
    assert min(map(len, study.linked)) >= 3
    transfers = [each for number in (1, 2, 3, 5, 6, 7) for each in make_world(study, number).transfers]
    assert np.mean([bool(each.route.receivers) for each in transfers]) > 0.4


def test_small_patchy_and_exporting_points_are_left_out(chain):
    study = chain.study(chain.readings(30, count=4))
    power = study.power.assign(b=study.power.b / 20)
    power.iloc[:100, 2], power.iloc[:200, 3] = np.nan, 0
    assert steady_points(replace(study, power=power)).ids.tolist() == ["a"]


def test_the_default_keeps_every_point_that_the_shipped_models_had(shared_data):
    assert len(steady_points(load_study(shared_data / "nz-country")).ids) == read_record(SHIPPED)["data"]["substations"]
