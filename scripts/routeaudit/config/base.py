"""The base of every settings model, and loading one from YAML with errors that name the line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from routeaudit.errors import InputError, suggest
from routeaudit.files import read_text

Loader = type[yaml.SafeLoader] | type[yaml.CSafeLoader]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Immutable, and strict about names. A field's docstring is its entry in the schema."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
    max_mebibytes: ClassVar[int] = 1
    loader: ClassVar[Loader] = yaml.CSafeLoader

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "remedy": suggest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown setting", context)
        return given

    @classmethod
    def load(cls, path: Path, overrides: Mapping[str, Any] | None = None) -> Self:
        document, tree = read_yaml(path, cls.max_mebibytes, cls.loader)
        for key in [key for key in cls.model_fields if document.get(key, ...) is None]:
            # A bare `stamp:` turns that stage on. Any other blank key is as good as absent.
            if cls.model_fields[key].default is None:
                document[key] = {}
            else:
                del document[key]
        try:
            return cls.model_validate(cls.implied_by(path) | merged(document, overrides or {}))
        except ValidationError as error:
            raise _explain(error, path, tree) from None

    @classmethod
    def implied_by(cls, path: Path) -> dict[str, Any]:
        """Defaults that follow from the file's own name."""
        return {}


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in overrides.items():
        both_nest = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_nest else value
    return result


def read_yaml(
    path: Path, max_mebibytes: int = 1, loader: Loader = yaml.CSafeLoader
) -> tuple[dict[str, Any], yaml.Node]:
    """The settings in a file, and its syntax tree, which knows the lines."""
    if path.is_file() and path.stat().st_size > max_mebibytes * 2**20:
        problem = f"a file of this kind is limited to {max_mebibytes} MiB"
        raise InputError(path, problem, "Check that it is the right file.")
    text = read_text(path)
    try:
        tree, document = yaml.compose(text, loader), yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = f"this is not valid YAML ({getattr(error, 'problem', error)})"
        raise InputError(where, problem, "Indent with spaces, and quote odd text.") from None
    if tree is None or not isinstance(document, dict):
        raise InputError(path, "there are no settings here", "Write `key: value` lines.")
    _refuse_repeats(tree, path, set())
    return document, tree


def _refuse_repeats(node: yaml.Node, path: Path, visited: set[int]) -> None:
    """YAML keeps the last of two equal keys, which would silently drop a source or a cap."""
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return
    visited.add(id(node))
    seen = set()
    for child in node.value:
        if isinstance(node, yaml.MappingNode):
            key, child = child
            if key.value in seen:
                where = f"{path}, line {key.start_mark.line + 1}"
                raise InputError(where, f"'{key.value}' is set twice", "Keep one of them.")
            seen.add(key.value)
        _refuse_repeats(child, path, visited)


def _explain(error: ValidationError, path: Path, tree: yaml.Node) -> InputError:
    fault = error.errors()[0]
    keys = [*fault["loc"], fault.get("ctx", {}).get("key", "")]
    return InputError(f"{path}, line {_line_of(tree, keys)}", *explain(error))


def explain(error: ValidationError) -> tuple[str, str]:
    """The first fault, and its remedy. A validator gives both as two sentences of a ValueError."""
    fault = error.errors()[0]
    name = ".".join(key for key in fault["loc"] if isinstance(key, str))
    if fault["type"] == "unknown_key":
        under = f" under {name}" if name else ""
        return f"unknown setting '{fault['ctx']['key']}'{under}", fault["ctx"]["remedy"]
    if fault["type"] == "value_error":
        problem, _, remedy = str(fault["ctx"]["error"]).partition(". ")
        return problem, remedy
    if fault["type"] == "missing":
        return f"{name} is missing", "Add it."
    remedies = {"string_type": "Put it in quotes.", "model_type": "Write `key: value` lines."}
    remedy = remedies.get(fault["type"], f"{fault['msg'].replace('Input', 'It')}.")
    return f"{name} can't be {fault['input']!r:.60}", remedy


def _line_of(node: yaml.Node, keys: Sequence[str | int]) -> int:
    line = node.start_mark.line
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            for name, value in node.value:
                if name.value == str(key):
                    line, node = name.start_mark.line, value
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
            node = node.value[key]
            line = node.start_mark.line
    return line + 1
