"""`qdca apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from qdca_core.cli import options
from qdca_core.cli.factoring import Delivery
from qdca_core.cli.files import reads_file
from qdca_core.errors import InputError
from qdca_core.options import Convention

if TYPE_CHECKING:
    from qdca_core.io import Dataset


@reads_file
def command(
    endmembers: Annotated[
        Path, Argument(metavar="RESULT", help="A folder that --out wrote, or a spectral library.")
    ],
    dataset: "Dataset",
    fractions: Annotated[
        Convention | None, Option(help="By default as in RESULT, or shares for a library.")
    ] = None,
    out: options.Out = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Unmix FILE on known endmembers, matched by wavelength or column name. No circuit runs."""
    from qdca_core.api.apply import apply
    from qdca_core.io.reading import user_path
    from qdca_core.results.saving import MANIFEST

    source, target = user_path(endmembers).resolve(), out and user_path(out).resolve()
    if target and target in (source, source.parent) and (target / MANIFEST).exists():
        raise InputError(f"--out {out} would replace the endmembers; choose another folder")
    Delivery(as_json, out, plot, overwrite).send(apply(endmembers, dataset, fractions))
