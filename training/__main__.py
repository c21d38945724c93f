"""python -m training [STUDY]: fit the screen's models to real readings and the simulator. See docs/models.md."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.screening.models import model_file
from training.readings import DOWNLOADED, training_study
from training.recipe import WORLDS, read_record, save, train

SHIPPED = model_file("ranker").parent
LEAST_WORLDS = 4


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m training", description="Retrain the screen's models.")
    parser.add_argument("study", nargs="?", type=Path, help=f"study file (default: the steady points of {DOWNLOADED})")
    parser.add_argument("--worlds", type=int, default=WORLDS, help=f"fewer than {WORLDS} are quicker, and need --out")
    parser.add_argument("--out", type=Path, help="folder for the models (default: replace the shipped ones)")
    arguments = parser.parse_args(argv)
    if arguments.worlds < LEAST_WORLDS:
        parser.error(f"--worlds must be at least {LEAST_WORLDS}")
    if arguments.worlds < WORLDS and arguments.out is None:
        parser.error(f"models from under {WORLDS} worlds do not replace the shipped ones. Give --out")
    try:
        study = training_study(arguments.study)
    except LscError as error:
        print(f"training: {error}", file=sys.stderr)
        return 1

    folder = arguments.out or SHIPPED
    earlier = read_record(folder)
    print(f"Training on {study.name}: {len(study.ids)} substations, {study.substation_years:,.0f} substation-years.")
    if earlier:
        print(f"When it ends, it will replace the models in {folder}, which are from commit {earlier['commit']}.")
    models, record = train(study, arguments.worlds)
    save(models, record, folder)
    scores = {"replaced": earlier.get("held-out scores"), "new": record["held-out scores"]}
    print(pd.DataFrame(scores).dropna(axis=1, how="all").to_string())
    print(f"The models and their record are in {folder}.")
    return 0


if __name__ == "__main__":
    # Each world is used once, and hundreds of them would push the user's own results out of the cache.
    with TemporaryDirectory() as scratch:
        os.environ |= {"LSC_CACHE": scratch, "LSC_CACHE_GB": "0.2"}
        sys.exit(main())
