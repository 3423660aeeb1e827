"""`qdca circuit`."""

import inspect
import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from qdca_core.cli.files import reads_file
from qdca_core.cli.flags import flags_from
from qdca_core.errors import InputError
from qdca_core.options import Dialect, DivideOptions

if TYPE_CHECKING:
    from qdca_core.io import Dataset

Format = Annotated[
    Literal["text", "json", "qasm", "resources"],
    Option("--format", "-f", help="The circuit as text, JSON or OpenQASM 3, or its counts."),
]
Direction = Annotated[
    str | None,
    Option(help="One number per column, such as 1,0,-2. By default random, from --seed."),
]
Vendor = Annotated[
    str | None, Option("--backend", "-b", help="Show or count this backend's own circuit.")
]


@reads_file
@flags_from(DivideOptions)
def command(
    dataset: "Dataset",
    form: Format = "text",
    direction: Direction = None,
    seed: Annotated[int, Option(min=0, help="Seed of the random direction.")] = 0,
    backend: Vendor = None,
    gates: Annotated[bool, Option("--gates", help="Compile the blocks to gates.")] = False,
    dialect: Annotated[Dialect, Option(help="The SDK that will read the OpenQASM.")] = "standard",
    **chosen: Any,
) -> None:
    """Print the circuit that samples the rows of FILE along one direction. Nothing is run."""
    from dataclasses import asdict

    from qdca_core.api import circuits
    from qdca_core.ir import to_json

    if backend is not None and form in ("json", "qasm"):
        hint = ", and see --dialect" * (form == "qasm")
        raise InputError(f"--format {form} is not a backend's own; leave out --backend{hint}")
    if dialect != "standard" and form != "qasm":
        raise InputError("--dialect needs --format qasm")
    vector = _direction(direction, dataset.values.shape[1], seed)
    if form == "resources":
        print(json.dumps(asdict(circuits.resources(dataset, backend, **chosen))))
    elif form == "qasm":
        print(circuits.to_qasm(dataset, vector, dialect=dialect, **chosen), end="")
    else:
        built = circuits.circuit(dataset, vector, backend, gates=gates, **chosen)
        print(to_json(built) if form == "json" else _drawing(built))


def _direction(text: str | None, columns: int, seed: int) -> Any:
    import numpy as np

    if text is None:
        return np.random.default_rng(seed).standard_normal(columns)
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--direction must be numbers separated by commas, not {text!r}") from None


def _drawing(circuit: Any) -> str:
    """Most SDKs draw a circuit as its `str`; some only through `draw`."""
    text = str(circuit)
    if text != repr(circuit) or not hasattr(circuit, "draw"):
        return text
    lists_matrices = "show_matrices" in inspect.signature(circuit.draw).parameters
    return str(circuit.draw(show_matrices=False) if lists_matrices else circuit.draw())
