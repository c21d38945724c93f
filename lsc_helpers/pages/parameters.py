"""A notebook's parameters: their values and meanings in params/<notebook>.yml, and their types in a class."""

import json
import math
import os
import re
import runpy
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PrivateAttr, model_validator

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.pages.blocks import REPORT_VARIABLE
from lsc_helpers.runtime.errors import LscError, suggestion
from lsc_helpers.runtime.project import current_project
from lsc_helpers.runtime.settings import Settings, read_mapping, validated

_NOT_PARAMETERS = ("study_file", "overrides", "depends_on")
Share = Annotated[float, Field(ge=0, le=1)]


def overridden(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with `overrides` laid over them, group by group."""
    result = dict(values)
    for name, value in overrides.items():
        is_group = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        result[name] = overridden(result[name], value) if is_group else value
    return result


class NotebookParameters(Settings):
    """Subclass this with one annotated name per parameter, and again for a nested group."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=False)
    _changed: list[str] = PrivateAttr(default_factory=list)

    @property
    def changed_names(self) -> list[str]:
        """The parameters that differ from the file's, such as `bars.recall`."""
        return self._changed

    @classmethod
    def load(
        cls, notebook: str, overrides: Mapping[str, Any] | None = None, cell: Mapping[str, Any] | None = None
    ) -> Self:
        """The values in params/<notebook>.yml, then those of the parameters cell, then `overrides`, all checked.

        cell: the notebook's `globals()`. A parameter that is `...` there keeps the file's value.
        Give the name alone to read another notebook's parameters, with any changes that the report made to them.
        """
        file = current_project() / "params" / f"{notebook}.yml"
        values, cell = read_mapping(file), cell or {}
        names = [*cls.model_fields, *_passed_by_papermill(cell)]
        given = {name: cell[name] for name in names if cell.get(name, ...) is not ...}
        changes = overridden(given, _reports_changes(notebook) if overrides is None else overrides)
        changed = list(_differences(values, changes))
        source = f"{file} with {', '.join(changed)} changed" if changed else file
        loaded = validated(cls, overridden(values, changes), source)
        loaded._changed = changed
        return loaded


def load_parameters(notebook: str, cell: Mapping[str, Any] | None = None) -> Any:
    """The notebook's parameters, checked against the class `Parameters` in params/<notebook>.py.

    cell: the notebook's `globals()`, which has its `overrides` and any parameter that was set by name.
    """
    file = current_project() / "params" / f"{notebook}.py"
    types = runpy.run_path(str(file)) if file.is_file() else {}
    if "Parameters" not in types:
        raise LscError(f"{file}: should hold `class Parameters(NotebookParameters)`, with each parameter's type.")
    return types["Parameters"].load(notebook, (cell or {}).get("overrides"), cell)


class PublishedFigure(NotebookParameters):
    """A figure from a published write-up: a number, or `{value: 0.43, low: 0.38, high: 0.48}`."""

    value: float
    low: float | None = None
    high: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, given: object) -> object:
        return given if isinstance(given, Mapping | bool | cls) else {"value": given}

    def __format__(self, spec: str) -> str:
        has_interval = self.low is not None and self.high is not None
        return f"{self.value:{spec}}" + (f" ({self.low:{spec}} to {self.high:{spec}})" if has_interval else "")

    @property
    def estimate(self) -> Estimate:
        return Estimate(*(math.nan if part is None else part for part in (self.value, self.low, self.high)))

    def agrees_with(self, estimate: Estimate) -> bool | None:
        """Whether an estimate's interval reaches this figure's. None if the estimate has no interval."""
        _, low, high = estimate
        if math.isnan(low + high):
            return None
        ends = [end for end in (self.value, self.low, self.high) if end is not None]
        return bool(low <= max(ends) and min(ends) <= high)


def check_names(names: Iterable[str], known: Collection[str], kind: str, notebook: str) -> None:
    """Stop at a parameter that names something, such as an arm, which the notebook does not define."""
    for name in names:
        if name not in known:
            raise LscError(f"The parameters of {notebook} name an unknown {kind}, '{name}'. {suggestion(name, known)}")


def _differences(values: Mapping[str, Any], changes: Mapping[str, Any]) -> Iterator[str]:
    for name, value in changes.items():
        if isinstance(value, Mapping) and isinstance(values.get(name), Mapping):
            yield from (f"{name}.{inner}" for inner in _differences(values[name], value))
        elif repr(value) != repr(values.get(name, ...)):
            yield str(name)


def _passed_by_papermill(cell: Mapping[str, Any]) -> list[str]:
    """papermill only warns of a misspelt name, so the names are read from its cell, in IPython's history."""
    injected = [source for source in cell.get("In", []) if source.startswith("# Parameters\n")]
    names = re.findall(r"^(\w+) = ", "\n".join(injected), re.MULTILINE)
    return [name for name in names if name not in _NOT_PARAMETERS and not name.startswith("PAPERMILL_")]


def _reports_changes(notebook: str) -> dict[str, Any]:
    changes = json.loads(os.environ.get(REPORT_VARIABLE) or json.dumps({notebook: {}}))
    if notebook not in changes:
        raise LscError(f'To read its parameters, put `depends_on = ["{notebook}"]` in the parameters cell.')
    return dict(changes[notebook])
