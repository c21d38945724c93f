"""python -m training STUDY [WORLDS]: fit the screen's models to a real study and the simulator, and save them."""

import sys
import warnings

from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from lsc_helpers.runtime.outputs import replacing
from lsc_helpers.runtime.parallel import worker_count
from lsc_helpers.screening.models import Models, Network, model_file
from lsc_helpers.sources.load import load_study
from training.examples import Marked, marked_world
from training.fit import fit_calibrator, fit_ranker, fit_sizers

WORLDS = 360


def main(study_file: str, worlds: int = WORLDS) -> None:
    # The epochs are fixed, so no run is meant to converge.
    warnings.simplefilter("ignore", ConvergenceWarning)
    real = load_study(study_file)

    def marked(numbers: range, ranker: Network | None = None) -> list[Marked]:
        jobs = (delayed(marked_world)(real, number, ranker) for number in numbers)
        return list(tqdm(Parallel(worker_count(), return_as="generator")(jobs), "Worlds", len(numbers)))

    tables = [world.table for world in marked(range(worlds))]
    ranker = fit_ranker(tables)
    # The calibrator sees the ranker at work on worlds that it has not learnt from.
    models = Models(ranker, fit_calibrator(marked(range(worlds, worlds + worlds // 2), ranker)), *fit_sizers(tables))
    for name, network in vars(models).items():
        with replacing(model_file(name)) as scratch:
            scratch.write_text(network.as_json(), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
