"""`qdca factor`."""

from typing import TYPE_CHECKING, Any

from qdca_core.cli import options
from qdca_core.cli.factoring import Delivery, exit_unless_converged, factor_and_send
from qdca_core.cli.files import reads_file
from qdca_core.cli.flags import flags_from
from qdca_core.options import DEFAULT_STRATEGY, FACTOR_OPTIONS

if TYPE_CHECKING:
    from qdca_core.io import Dataset


@reads_file
@flags_from(*FACTOR_OPTIONS)
def command(
    dataset: "Dataset",
    rank: options.Rank,
    backend: options.Backend = "numpy",
    strategy: options.Strategy = DEFAULT_STRATEGY,
    max_shots: options.MaxShots = None,
    seed: options.Seed = None,
    out: options.Out = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    **chosen: Any,
) -> None:
    """Find the anchor rows of the matrix in FILE, and every row's weights."""
    from qdca_core.backends.registry import load_backend

    delivery, loaded = Delivery(as_json, out, plot, overwrite), load_backend(backend)
    result = factor_and_send(
        delivery.send, dataset, rank, loaded, strategy, max_shots, seed, **chosen
    )
    exit_unless_converged(result)
