"""Read a YAML mapping and check it against a model, with errors that name the key and the fix."""

import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from lsc_helpers.runtime.errors import LscError, refuse_above, suggestion


class Settings(BaseModel):
    """A mapping that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


_UNION_MEMBERS = ("bool", "int", "float", "str")
Schema = TypeVar("Schema", bound=BaseModel)


class _SingleKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class _TextLoader(_SingleKeyLoader):
    """Leaves each scalar for the model to type. YAML alone reads Norway's NO as false and the id 010 as 8."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_mapping(path: Path, scalars_as_text: bool = False) -> dict[str, Any]:
    """The `key: value` lines of a YAML file. An empty file is an empty mapping."""
    try:
        refuse_above(MAX_SETTINGS_BYTES, path.stat().st_size, "bytes", path, "Give a YAML file of settings.")
        mapping = yaml.load(path.read_bytes(), _TextLoader if scalars_as_text else _SingleKeyLoader)
    except OSError as error:
        raise LscError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise LscError(
            f"{path}, line {line}: {error.problem}. Write one `key: value` a line, with ordinary spaces and no tabs, "
            "and put 'single quotes' round a value that holds a colon or starts with *."
        ) from None
    except yaml.YAMLError:
        raise LscError(f"{path}: is not UTF-8 text. Give a YAML file, saved as UTF-8.") from None
    if not isinstance(mapping, dict | None):
        raise LscError(f"{path}: is not a YAML file of `key: value` lines.")
    return mapping or {}


def validated(model: type[Schema], mapping: Mapping[str, Any], source: object) -> Schema:
    """`mapping` as a pydantic `model` that forbids extra keys, or an error that starts with `source`."""
    try:
        checked = model.model_validate(mapping)
    except ValidationError as error:
        # A misspelt key is also a missing one, and its spelling is the better news.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise LscError(f"{source}: {_explained(problem, model)}") from None
    for key in _yes_or_no_as_number(mapping, checked):
        raise LscError(f"{source}: '{key}' should be a number, but is a yes or no.")
    return checked


def _yes_or_no_as_number(given: object, checked: object, key: str = "") -> Iterator[str]:
    """YAML reads `no` as false, which pydantic takes for 0 wherever a number may stand."""
    if isinstance(given, bool) and type(checked) in (int, float):
        yield key
    elif isinstance(given, Mapping) and isinstance(checked, BaseModel | Mapping):
        values = dict(checked)
        for name, value in given.items():
            yield from _yes_or_no_as_number(value, values.get(name), f"{key}.{name}".lstrip("."))
    elif isinstance(given, list | tuple) and isinstance(checked, list | tuple):
        for value, item in zip(given, checked, strict=False):
            yield from _yes_or_no_as_number(value, item, key)


def _explained(problem: Mapping[str, Any], model: type[BaseModel]) -> str:
    # The place also lists positions in lists and the members of unions, which the user did not write.
    place = [
        part for part in problem["loc"] if isinstance(part, str) and part not in _UNION_MEMBERS and "[" not in part
    ]
    key = ".".join(place)
    if problem["type"] == "extra_forbidden":
        for part in place[:-1]:
            model = (
                next(_models_in(model.model_fields[part].annotation), model) if part in model.model_fields else model
            )
        return f"unknown key '{key}'. {suggestion(place[-1], model.model_fields)}"
    if problem["type"] == "missing":
        return f"the key '{key}' is missing. Add it."
    if problem["type"] == "value_error":
        return f"'{key}': {problem['ctx']['error']}" if key else str(problem["ctx"]["error"])
    if problem["type"].startswith("date_"):
        return f"'{key}' should be a date such as 2024-01-31, but is {reprlib.repr(problem['input'])}."
    wanted = "should be a mapping of keys" if problem["type"] == "model_type" else problem["msg"].removeprefix("Input ")
    return f"'{key}' {wanted}, but is {reprlib.repr(problem['input'])}."


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


MAX_SETTINGS_BYTES = 5_000_000
