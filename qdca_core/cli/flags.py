"""Flags generated from the option models.

@flags_from(DivideOptions)
def command(rank: options.Rank, **chosen: Any) -> None: ...
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Option

from qdca_core.options import Options

SWEEP = "Sweep (repeat a flag for more values)"
_Command = Callable[..., None]


def flags_from(*groups: type[Options], swept: bool = False) -> Callable[[_Command], _Command]:
    """Put one flag per field in place of the command's `**` parameter, which receives them.

    A `swept` flag can be repeated: it arrives as a list, or as None if it was not given.
    """

    def decorate(command: _Command) -> _Command:
        *own, _ = inspect.signature(command).parameters.values()
        shown = [*own, *(flag for group in groups for flag in _flags(group, swept))]
        vars(command)["__signature__"] = inspect.Signature(shown)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
        return command

    return decorate


def _flags(group: type[Options], swept: bool) -> Iterator[inspect.Parameter]:
    for name, field in group.model_fields.items():
        kinds = list(_alternatives(field.annotation))
        # Typer parses one type. A field of several, such as a count or "all", parses the text.
        kind: Any = kinds[0] if len(kinds) == 1 else str
        text = " ".join((field.description or "").split())
        if swept and get_origin(kind) is Literal:  # Typer has no lists of choices
            kind, text = str, f"One of {', '.join(get_args(kind))}. {text}"
        panel = SWEEP if swept else group.model_config.get("title")
        option = Option(help=text, rich_help_panel=panel)
        yield inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None if swept else field.default,
            annotation=Annotated[(list[kind] if swept else kind) | None, option],
        )


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The members of a union, without None and without their constraints."""
    origin, members = get_origin(annotation), get_args(annotation)
    if origin not in (None, Literal):
        for member in members[:1] if origin is Annotated else members:
            yield from _alternatives(member)
    elif annotation is not type(None):
        yield annotation
