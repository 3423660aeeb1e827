"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option


def _rank(text: str) -> int | str:
    if text != "auto" and not text.removeprefix("-").isdecimal():
        raise BadParameter(f"{text!r} is not a whole number or 'auto'")
    return text if text == "auto" else int(text)


_RANK_HELP = "How many anchors to find, or auto to judge that by the singular values."
Rank = Annotated[Any, Option("--rank", "-r", help=_RANK_HELP, parser=_rank, metavar="N|auto")]
Backend = Annotated[
    str, Option("--backend", "-b", help="Config string, such as qiskit or cirq:qsim.")
]
Strategy = Annotated[str, Option(help="How anchors are chosen from the samples.", metavar="NAME")]
MaxShots = Annotated[int | None, Option(help="Budget for the whole run, rejected shots included.")]
Seed = Annotated[int | None, Option(help="Makes the run repeatable. Drawn and reported if absent.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Out = Annotated[Path | None, Option(help="Folder to write the result to.")]
Plot = Annotated[
    Path | None, Option(help="Draw the result into this .png, .svg or .pdf file.", metavar="FILE")
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace what an earlier run wrote to --out or --plot.")
]
