"""Read a notebook's source: what it declares, and chosen cells for a test or a benchmark to run."""

import ast
import re
from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

from lsc_helpers.runtime.project import current_project, full_name, published_notebooks


def declared_dependencies(file: Path) -> list[str]:
    """The notebooks in its `depends_on = [...]`, whose parameters it may read."""
    declared = re.search(r"^depends_on\s*=\s*(\[[^\]]*\]|.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
    return re.findall(r"[\"']([^\"']+)[\"']", declared[1]) if declared else []


def run_cells(notebook: str, *tags: str, overrides: Mapping[str, Any] | None = None, **given: Any) -> dict[str, Any]:
    """Run a notebook as far as `params = ...`, then its imports and its cells with one of `tags`. Returns their names.

    overrides: left out, they are any changes that the running report made to this notebook.
    given: stands in for what the other cells would have made.
    """
    import jupytext

    notebooks = published_notebooks(current_project())
    file = notebooks[full_name(notebook, list(notebooks))]
    cells = [cell for cell in jupytext.read(file, fmt="py:percent").cells if cell.cell_type == "code"]
    names: dict[str, Any] = {"__name__": "__main__"}
    for statement in (statement for cell in cells for statement in ast.parse(cell.source).body):
        if "params" not in names or isinstance(statement, ast.Import | ast.ImportFrom):
            exec(compile(ast.Module([statement], []), f"<{file.stem}>", "exec"), names)
            names["overrides"] = overrides
    names.update(given)
    for place, cell in enumerate(cells, start=1):
        if set(tags) & set(cell.metadata.get("tags", [])):
            # Outside Jupyter, what a cell shows would be printed raw.
            with redirect_stdout(StringIO()):
                exec(compile(cell.source, f"<{file.stem}, code cell {place}>", "exec"), names)
    return names
