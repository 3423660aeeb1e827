"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Rank = Annotated[int, Option("--rank", "-r", help="How many anchors to find.")]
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
