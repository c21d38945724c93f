"""A notebook declares its parameters' types; their values stand once, in params/<notebook>.yml."""

import json
import os
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ConfigDict, ValidationInfo, field_validator

from lsc_helpers.pages.blocks import REPORT_VARIABLE
from lsc_helpers.runtime.project import current_project
from lsc_helpers.runtime.settings import Settings, read_mapping, validated


def overridden(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with `overrides` laid over them, group by group."""
    result = dict(values)
    for name, value in overrides.items():
        is_group = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        result[name] = overridden(result[name], value) if is_group else value
    return result


class NotebookParameters(Settings):
    """Subclass this in a notebook with one annotated name per parameter, and again for a nested group."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=False)

    @classmethod
    def load(cls, notebook: str, overrides: Mapping[str, Any] | None = None) -> Self:
        """The values in params/<notebook>.yml with `overrides` laid over them, checked against the declared types.

        Leave `overrides` out to read another notebook's parameters, with any changes that the report made to them.
        """
        if overrides is None:
            overrides = json.loads(os.environ.get(REPORT_VARIABLE, "{}")).get(notebook, {})
        file = current_project() / "params" / f"{notebook}.yml"
        source = f"{file} with {', '.join(map(str, overrides))} changed" if overrides else file
        return validated(cls, overridden(read_mapping(file), overrides), source)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_yes_as_a_number(cls, value: object, field: ValidationInfo) -> object:
        if isinstance(value, bool) and cls.model_fields[str(field.field_name)].annotation in (int, float):
            raise ValueError("should be a number, but is a yes or no.")
        return value
