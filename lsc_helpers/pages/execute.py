"""Run one Jupytext notebook with papermill, and keep what a reader should see of it."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jupytext
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError

from lsc_helpers.pages.blocks import BLOCK_TYPE, PLOTLY_TYPE, REPORT_VARIABLE, Block
from lsc_helpers.runtime.errors import LscError

_MARKDOWN = MarkdownIt("commonmark").enable("table").use(anchors_plugin, min_level=2, max_level=2)
# IPython would otherwise keep the value of every cell in memory.
_KERNEL_ARGUMENTS = ["--IPKernelApp.extra_extensions=lsc_helpers.pages.widgets", "--InteractiveShell.cache_size=0"]
# It keeps the order of sets, and so the page, the same from run to run.
_KERNEL_ENVIRONMENT = {"PYTHONHASHSEED": "0"}


def run_notebook(
    file: Path, study_file: Path, overrides: dict[str, dict[str, Any]]
) -> tuple[list[Block], dict[str, Any]]:
    """The blocks of the page, in order, and the executed notebook. `overrides` holds the changes by notebook."""
    notebook = jupytext.read(file, fmt="py:percent")
    if not any("parameters" in cell.metadata.get("tags", []) for cell in notebook.cells):
        raise LscError(f'{file} needs a cell `# %% tags=["parameters"]` that sets `study_file` and `overrides`.')
    notebook.metadata["kernelspec"] = {"name": "python3", "language": "python", "display_name": "Python 3"}
    changes = json.dumps(overrides, default=str)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as scratch:
        jupytext.write(notebook, source := Path(scratch) / "notebook.ipynb")
        try:
            executed = papermill.execute_notebook(
                source,
                None,
                {"study_file": str(study_file), "overrides": json.loads(changes)[file.stem]},
                progress_bar=False,
                stderr_file=sys.stderr,
                start_timeout=300,
                shutdown_kernel="immediate",
                extra_arguments=_KERNEL_ARGUMENTS,
                kernel_manager_class=_kernel_class(Path(scratch), file.parent, changes),
            )
        except PapermillExecutionError as error:
            raise LscError(_failure(file, error)) from None
        except DeadKernelError:
            raise LscError(f"{file}: Python stopped while running it, most likely for lack of memory.") from None
    blocks = [block for cell in _shown(executed.cells) for block in _blocks(cell)]
    # As plain data: nbformat's own node type would cost whoever reads the cache a slow import.
    return json.loads(json.dumps(blocks)), json.loads(json.dumps(_tidied(executed)))


def _shown(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Not those tagged `working`, nor those after the notebook ended early, unless they are tagged `always`."""
    has_ended = False
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        if "working" not in tags and ("always" in tags or not has_ended):
            yield cell
        has_ended |= any(output.output_type == "error" for output in cell.get("outputs", []))


def _tidied(executed: NotebookNode) -> NotebookNode:
    """Without clock times, scratch paths and random ids, which differ at each run, or the page's copy of outputs."""
    executed.metadata = {name: executed.metadata[name] for name in ("kernelspec", "language_info")}
    for place, cell in enumerate(executed.cells):
        cell.id, cell.metadata = f"cell-{place}", {"tags": cell.metadata.get("tags", [])}
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(BLOCK_TYPE, None)
    return executed


def _kernel_class(scratch: Path, working_folder: Path, changes: str) -> type[AsyncKernelManager]:
    class ReportKernel(AsyncKernelManager):
        """Always the Python that runs the report, whatever kernels are installed, and with no port open."""

        def __init__(self, **options: Any) -> None:
            super().__init__(
                kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
                transport="tcp" if sys.platform == "win32" else "ipc",
                connection_file=str(scratch / "kernel.json"),
                **options,
            )

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            environment = {**os.environ, **_KERNEL_ENVIRONMENT, REPORT_VARIABLE: changes}
            await super().start_kernel(**{**options, "cwd": str(working_folder), "env": environment})

    return ReportKernel


def _failure(file: Path, error: PapermillExecutionError) -> str:
    """Name the cell. A fault in the code, unlike one in the input, comes with its traceback."""
    text, source = file.read_text(encoding="utf-8"), error.source.strip()
    line = text.count("\n", 0, text.index(source)) + 1 if source in text else 1
    # papermill counts from 0, but has put in a cell of its own.
    place = f"{file.name}, cell {error.cell_index} (line {line})"
    if error.ename == LscError.__name__:
        return f"{error.evalue} [{place}]"
    traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
    return f"{place} failed with {error.ename}: {error.evalue}\n{traceback}"


def _blocks(cell: NotebookNode) -> Iterator[Block]:
    if cell.cell_type == "markdown":
        yield {"kind": "html", "html": re.sub(r'(href="[\w-]+)\.py\b', r"\1.html", _MARKDOWN.render(cell.source))}
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        if BLOCK_TYPE in data:
            yield data[BLOCK_TYPE]
        elif PLOTLY_TYPE in data:
            yield {"kind": "figure", "spec": data[PLOTLY_TYPE], "caption": "", "key": False}
        elif output.output_type == "execute_result":
            continue  # A bare value at the end of a cell is the analyst's working.
        elif "text/html" in data:
            yield {"kind": "html", "html": f'<div class="scroll">{data["text/html"]}</div>'}
        elif "text/markdown" in data:
            yield {"kind": "html", "html": _MARKDOWN.render(data["text/markdown"])}
        elif "image/png" in data:
            yield {"kind": "html", "html": f'<img alt="" src="data:image/png;base64,{data["image/png"]}">'}
        elif text := output.text if output.get("name") == "stdout" else data.get("text/plain"):
            yield {"kind": "html", "html": f"<pre>{escape(text)}</pre>"}
