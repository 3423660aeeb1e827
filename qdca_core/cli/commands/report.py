"""`qdca report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    directories: Annotated[
        list[Path], Argument(metavar="DIR...", help="Folders that `qdca compare` wrote.")
    ],
    out: Annotated[
        Path | None, Option(help="By default DIR itself, or qdca-report for several.")
    ] = None,
) -> None:
    """Rebuild a report from stored records, merging several runs. Nothing is run."""
    from qdca_core.cli.comparing import print_comparison
    from qdca_core.compare import report

    out = out or (directories[0] if len(directories) == 1 else Path("qdca-report"))
    print_comparison(report(*directories, out=out), out)
