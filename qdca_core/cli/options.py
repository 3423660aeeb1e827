"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

_CIRCUIT = "Circuit"

Rank = Annotated[int, Option("--rank", "-r", help="How many anchors to find.")]
Backend = Annotated[
    str, Option("--backend", "-b", help="Config string, such as qiskit or cirq:qsim.")
]
Strategy = Annotated[
    Literal["adaptive", "paper", "dca"], Option(help="How anchors are chosen from the samples.")
]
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
Method = Annotated[
    Literal["qpe", "block-encoding"] | None,
    Option(help="By default QPE, or block encoding on a noisy backend.", rich_help_panel=_CIRCUIT),
]
ClockQubits = Annotated[
    int | None, Option(help="By default sized from the spectrum.", rich_help_panel=_CIRCUIT)
]
Simulation = Annotated[
    Literal["exact", "trotter", "swap"],
    Option(help="How the Hamiltonian is simulated.", rich_help_panel=_CIRCUIT),
]
Steps = Annotated[
    int | None,
    Option(help="Steps per clock tick; by default from an error bound.", rich_help_panel=_CIRCUIT),
]
