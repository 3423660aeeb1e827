"""The FILE argument and its flags, shared by every command that takes a matrix.

    @reads_file
    def command(dataset: "Dataset", rank: options.Rank) -> None: ...

With `dataset: "Dataset | None" = None` the file is optional. Import `Dataset` only for type
checking, so that `--help` loads nothing heavy.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from qdca_core.errors import InputError


def _flag(name: str, kind: Any, default: object, text: str, *names: str, **more: Any) -> Any:
    option = Option(*names, help=text, rich_help_panel="File", show_default=False, **more)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_FILE = Argument(
    metavar="FILE",
    help="A table, an array, an image or single-cell counts. Anchors are rows, or pixels.",
    show_default=False,
)
_PICKS = "names, positions from 0 or wavelengths, such as s1,s3 or 0-5 or 400-900."
_FLAGS = [
    _flag(
        "var", str | None, None, "The array or sheet to read.", "--var", "--sheet", metavar="NAME"
    ),
    _flag("transpose", bool, False, "Find anchors among the file's columns.", "--transpose"),
    _flag(
        "missing",
        Literal["zero", "skip"] | None,
        None,
        "Read empty cells and NaN as zero, or skip the rows that have any.",
    ),
    _flag("header", bool | None, None, "Whether a table's first row names the columns."),
    _flag("label_columns", int | None, None, "How many of the first columns name the rows."),
    _flag("skip_lines", int, 0, "Lines to ignore at the top of a table."),
    _flag("decimal", Literal[".", ","] | None, None, "A table's decimal mark.", metavar="MARK"),
    _flag("encoding", str | None, None, "If not UTF-8: cp1252, utf-16...", metavar="NAME"),
    _flag("band_axis", Literal["first", "last"] | None, None, "Of a NumPy or TIFF cube."),
    _flag(
        "columns", list[str] | None, None, f"Only these columns or bands: {_PICKS}", metavar="LIST"
    ),
    _flag("drop_columns", list[str] | None, None, "Columns or bands to leave out.", metavar="LIST"),
    _flag("drop_rows", list[str] | None, None, "The file's rows to leave out.", metavar="LIST"),
    _flag("unlog", str | None, None, "Undo logarithms to base 2, 10 or e.", metavar="BASE"),
]


def reads_file(command: Callable[..., None]) -> Callable[..., None]:
    """Put FILE and its flags in place of the command's `dataset` parameter."""
    parameters = dict(inspect.signature(command).parameters)
    parameters["dataset"] = parameters["dataset"].replace(
        name="file", annotation=Annotated[Path, _FILE]
    )
    shown = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*parameters.values(), *_FLAGS)
    ]

    @functools.wraps(command)
    def with_file(file: Path | None, **arguments: Any) -> None:
        from qdca_core.io import read

        flags = {flag.name: arguments.pop(flag.name) for flag in _FLAGS}
        if file is None:
            for flag in _FLAGS:
                if flags[flag.name] != flag.default:
                    raise InputError(f"--{flag.name.replace('_', '-')} needs a FILE")
        command(dataset=None if file is None else read(file, **flags), **arguments)

    vars(with_file)["__signature__"] = inspect.Signature(shown)
    with_file.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return with_file
