"""run.json: all that an auditor needs to run a screen again."""

import json
import os
from importlib.metadata import version

from lsc_helpers.history.decision_log import decisions_file
from lsc_helpers.history.screen import Screen
from lsc_helpers.runtime.outputs import file_digest
from lsc_helpers.screening.models import model_file
from lsc_helpers.sources.study_file import study_inputs

LIBRARIES = ("numpy", "pandas", "scipy")


def run_record(result: Screen) -> str:
    study, inputs = result.study, {}
    if study.file is not None:
        files = [file for file in [*study_inputs(study.file), decisions_file(study)] if file and file.exists()]
        inputs = {os.path.relpath(file, study.file.parent): file_digest(file) for file in files}
    models = sorted(model_file("record").parent.glob("models.*.json"))
    record = {
        "version": version("load-shift-screen"),
        "libraries": {name: version(name) for name in LIBRARIES},
        "threshold": result.threshold,
        "study": study.name,
        "study file": study.file.read_text(encoding="utf-8") if study.file else None,
        "models": {file.name: file_digest(file) for file in models},
        "inputs": inputs,
    }
    return json.dumps(record, indent=1, ensure_ascii=False) + "\n"
