"""Operations and their schemas. A function's signature is the only description that any surface has of it."""

import inspect
import json
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
)

from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.text.moments import parse_moment
from slm_mcp.text.redact import redact

Json = dict[str, Any]


class Reply(BaseModel):
    """An operation's result: its fields are the JSON reply, and `render` is what people and assistants read."""

    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    def render(self) -> str:
        raise NotImplementedError

    @property
    def failure(self) -> str | None:
        """Set by a check that ran and found something wrong: the command prints its reply, then fails."""
        return None

    @property
    def question(self) -> tuple[str, dict[str, object]] | None:
        """Set by a preview: what the command line asks, and the arguments with which it calls again on a yes."""
        return None


@dataclass(frozen=True)
class Param:
    """Describes a parameter, inside `Annotated`."""

    help: str
    flag: str | None = None  # on the command line, where it differs from the name
    in_tool: bool = True  # False keeps it out of the MCP schema, for which every user pays in context
    stdin: str | None = None  # the parameter that receives standard input when this one is `-`
    hidden: bool = False  # not offered on the command line
    environment: tuple[str, ...] = ()  # the variables whose values the command line passes in it


@dataclass(frozen=True)
class Tool:
    """Offers an operation over MCP."""

    effect: Literal["reads", "adds", "destroys"]
    name: str | None = None
    description: str | None = None  # for the assistant, where it needs other words than a person
    always_load: bool = False


def _time(*, end_of_day: bool) -> BeforeValidator:
    def parse(value: Any, info: ValidationInfo) -> datetime:
        return parse_moment(str(value), (info.context or {})["zone"], end_of_day=end_of_day)

    return BeforeValidator(parse)


Time = Annotated[datetime, _time(end_of_day=False)]
EndTime = Annotated[datetime, _time(end_of_day=True)]
"""A bare date means the end of that day."""


def _as_list(value: Any) -> Any:
    """Assistants send lists as JSON text and as comma-separated text too."""
    if not isinstance(value, str):
        return value
    try:
        return (
            json.loads(value)
            if value.lstrip().startswith("[")
            else [part.strip() for part in value.split(",") if part.strip()]
        )
    except ValueError, RecursionError:
        return value


def _flat(schema: Json) -> Json:
    """Without `anyOf`, titles and empty defaults: some clients reject the first, and all pay for the rest."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice.get("type") != "null"]
    merged = (choices[0] if choices else {}) | schema
    kept = {key: value for key, value in merged.items() if key not in ("anyOf", "title", "format")}
    if kept.get("default") is False or kept.get("default") in (None, []):
        kept.pop("default", None)
    return kept


@dataclass(frozen=True)
class Parameter:
    name: str  # as callers write it: `global` for the function's `global_`
    positional: bool
    required: bool
    schema: Json
    param: Param


@dataclass(frozen=True)
class Operation:
    name: str  # the words after `slm`
    function: Callable[..., Reply]
    example: str
    tool: Tool | None
    bulk: bool

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def tool_name(self) -> str:
        return (self.tool and self.tool.name) or self.name.replace(" ", "_")

    @cached_property
    def reply(self) -> type[Reply]:
        reply: type[Reply] = inspect.signature(self.function).return_annotation
        return reply

    @cached_property
    def _signature(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: Json = {}
        for parameter in self._signature:
            default = ... if parameter.default is parameter.empty else parameter.default
            annotation = parameter.annotation
            if _is_list(annotation):
                annotation = Annotated[annotation, BeforeValidator(_as_list)]
            fields[f"field_{parameter.name}"] = (annotation, Field(default, alias=parameter.name.rstrip("_")))
        return create_model(
            self.name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields
        )

    @cached_property
    def parameters(self) -> list[Parameter]:
        schemas = self._model.model_json_schema()["properties"]
        return [
            Parameter(
                name=(name := parameter.name.rstrip("_")),
                positional=parameter.kind is parameter.POSITIONAL_OR_KEYWORD,
                required=parameter.default is parameter.empty,
                schema=_flat(schemas[name]),
                param=next(note for note in parameter.annotation.__metadata__ if isinstance(note, Param)),
            )
            for parameter in self._signature
        ]

    def run(self, call: Call, arguments: Json) -> Reply:
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            valid = self._model.model_validate(given, context={"zone": call.zone})
        except ValidationError as error:
            raise SlmError(self._complaint(error)) from None
        return self.function(call, **{name.removeprefix("field_"): value for name, value in valid})

    def _complaint(self, error: ValidationError) -> str:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        name = redact(str(first["loc"][0])[:60]).text if first["loc"] else "arguments"
        if first["type"] == "extra_forbidden":
            known = ", ".join(parameter.name for parameter in self.parameters) or "none"
            return f"{self.name} has no argument {name!r}; its arguments are: {known}"
        if first["type"] == "missing":
            return f"{self.name} needs the argument {name!r}"
        if first["type"] == "string_unicode":
            return f"{name}: this is not valid Unicode; send UTF-8"
        return f"{name}: {first['msg'].removeprefix('Value error, ').replace('Input should', 'it should')}"


def _is_list(annotation: Any) -> bool:
    origin = typing.get_origin(annotation)
    if origin in (Annotated, typing.Union, types.UnionType):
        return any(_is_list(argument) for argument in typing.get_args(annotation))
    return origin is list


OPERATIONS: dict[str, Operation] = {}


def operation[Function: Callable[..., Reply]](
    name: str, *, example: str, tool: Tool | None = None, bulk: bool = False
) -> Callable[[Function], Function]:
    """Register a function of a `Call` and annotated parameters. It must be safe to repeat, since clients retry.

    Parameters before the `*` are positional on the command line. A `bulk` operation gives way to the others.
    """

    def register(function: Function) -> Function:
        OPERATIONS[name] = Operation(name, function, example, tool, bulk)
        return function

    return register
