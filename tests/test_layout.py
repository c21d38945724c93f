"""The direction of imports, as docs/layout.md states it."""

import ast
import re
from pathlib import Path

import lsc_helpers

PACKAGE = Path(lsc_helpers.__file__).parent
LAYERS = [
    *("runtime", "study", "shifts", "sources", "expected", "detectors", "screening", "history", "evaluation"),
    *("figures", "pages", "experiments", "workbench"),
]


def imports():
    """Each import between the package's folders, inside functions too: the file, and the dotted name as a list."""
    for file in PACKAGE.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                stem = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
                assert not stem.startswith("."), f"{file} has a relative import"
                for name in ((stem + alias.name).split(".") for alias in node.names):
                    if name[0] == PACKAGE.name:
                        yield file.relative_to(PACKAGE), name[1:]


def test_every_folder_is_a_layer():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


def test_the_layout_page_lists_the_layers_in_order_and_names_real_files():
    page = (PACKAGE.parent / "docs" / "layout.md").read_text(encoding="utf-8").partition("## The package")[2]
    assert re.findall(r"^\| `(\w+)/`", page, re.M) == LAYERS
    assert [name for name in re.findall(r"`((?!tests)\w+/\w+\.py)`", page) if not (PACKAGE / name).exists()] == []


def test_imports_point_only_to_earlier_layers():
    wrong = [(file, name) for file, name in imports() if name[0] not in LAYERS[: LAYERS.index(file.parts[0]) + 1]]
    assert not wrong


def test_no_experiment_is_imported_by_anything_but_itself():
    wrong = [
        (file, name)
        for file, name in imports()
        if name[0] == "experiments" and file.with_suffix("").parts[:2] != tuple(name[:2])
    ]
    assert not wrong


def test_private_names_stay_in_their_module():
    assert not [(file, name) for file, name in imports() if name[-1].startswith("_")]
