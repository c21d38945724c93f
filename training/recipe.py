"""Train the four models, and save them with a record of where they came from."""

import json
import subprocess
from datetime import date
from importlib.metadata import version
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from lsc_helpers.runtime.fingerprint import fingerprint
from lsc_helpers.runtime.outputs import replacing
from lsc_helpers.runtime.parallel import worker_count
from lsc_helpers.screening.models import Models, Network, model_file
from lsc_helpers.study.model import Study
from training.examples import Marked, marked_world
from training.fit import SHAPES, fit_calibrator, fit_ranker, fit_sizers, held_out_scores
from training.probe import feature_summaries
from training.worlds import FIRST_SEED

# The ranker and the sizers learn from so many worlds. The calibrator gets half as many, and the scores a ninth.
WORLDS = 540


def train(real: Study, worlds: int = WORLDS) -> tuple[Models, dict]:
    """The models and their record. Each stage has worlds of its own, so it sees the ranker as a new study would."""
    commit = _commit()
    for_ranker = range(worlds)
    for_calibrator = range(for_ranker.stop, for_ranker.stop + worlds // 2)
    held_out = range(for_calibrator.stop, for_calibrator.stop + max(worlds // 9, 1))

    tables = [world.table for world in _marked(real, for_ranker)]
    ranker, (sizer, spread) = fit_ranker(tables), fit_sizers(tables)
    del tables
    models = Models(ranker, fit_calibrator(_marked(real, for_calibrator, ranker)), sizer, spread)
    record = {
        "commit": commit,
        "date": date.today().isoformat(),
        "seed": FIRST_SEED,
        "settings": {
            "worlds": {"ranker": len(for_ranker), "calibrator": len(for_calibrator), "held out": len(held_out)},
            "networks": {name: shape._asdict() for name, shape in SHAPES.items()},
            "libraries": {name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
        },
        "data": _described(real),
        "held-out scores": held_out_scores(models, _marked(real, held_out, ranker)),
        "features on the probe": feature_summaries(ranker),
    }
    return models, record


def save(models: Models, record: dict, folder: Path) -> None:
    texts = {name: network.as_json() for name, network in vars(models).items()}
    for name, text in (texts | {"record": json.dumps(record, indent=1) + "\n"}).items():
        with replacing(folder / model_file(name).name) as scratch:
            scratch.write_text(text, encoding="utf-8")


def read_record(folder: Path) -> dict:
    """Empty if the folder holds no models."""
    file = folder / model_file("record").name
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def _marked(real: Study, numbers: range, ranker: Network | None = None) -> list[Marked]:
    jobs = (delayed(marked_world)(real, number, ranker) for number in numbers)
    return list(tqdm(Parallel(worker_count(), return_as="generator")(jobs), "Worlds", len(numbers), disable=None))


def _described(real: Study) -> dict:
    return {
        "name": real.name,
        "credit": real.credit,
        "substations": len(real.ids),
        "links": sum(map(len, real.linked)) // 2,
        "first reading": real.times[0].isoformat(),
        "last reading": real.times[-1].isoformat(),
        "fingerprint": fingerprint([real.power, real.linked]),
    }


def _commit() -> str:
    """It ends in -dirty if the code had uncommitted changes."""
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    described = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False)
    return described.stdout.strip() or "not a git checkout"
