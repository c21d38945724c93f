"""Start JupyterLab on the workbench, with .py notebooks opening as notebooks."""

import os
from collections.abc import Sequence
from pathlib import Path

from jupyterlab.labapp import LabApp

from lsc_helpers.runtime import quick_start
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.project import WORKBENCH, current_project
from lsc_helpers.sources.study_file import study_inputs, study_path


def launch_lab(study_file: Path | None, options: Sequence[str]) -> None:
    project = current_project()
    if project.is_relative_to(Path(__file__).parents[1]):
        raise LscError("There are no notebooks here to open. Run `lsc init DIR`, then `lsc lab` in DIR.")
    # A broken study file is better reported here than in the browser.
    study_inputs(study_file)
    config_folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).with_name("jupyter"))]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_folders))
    os.environ["LSC_STUDY"] = str(study_path(study_file))
    # IPython runs this file as each kernel starts.
    os.environ.setdefault("PYTHONSTARTUP", quick_start.__file__)
    settings = [f"--ServerApp.root_dir={project}", f"--LabApp.default_url=/lab/tree/notebooks/{WORKBENCH}.py"]
    LabApp.launch_instance([*settings, *options])
