"""`qdca factor`."""

from typing import TYPE_CHECKING, Any

from qdca_core.cli import options
from qdca_core.cli.factoring import Delivery, exit_unless_converged, shot_progress
from qdca_core.cli.files import reads_file
from qdca_core.cli.flags import flags_from
from qdca_core.options import FACTOR_OPTIONS

if TYPE_CHECKING:
    from qdca_core.io import Dataset


@reads_file
@flags_from(*FACTOR_OPTIONS)
def command(
    dataset: "Dataset",
    rank: options.Rank,
    backend: options.Backend = "numpy",
    strategy: options.Strategy = "adaptive",
    max_shots: options.MaxShots = None,
    seed: options.Seed = None,
    out: options.Out = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    **chosen: Any,
) -> None:
    """Find the anchor rows of the matrix in FILE, and every row's weights."""
    from qdca_core.api.factor import factor
    from qdca_core.backends.registry import load_backend
    from qdca_core.backends.runs import delivering

    delivery, loaded = Delivery(as_json, out, plot, overwrite), load_backend(backend)
    with delivering():
        with shot_progress(loaded) as progress:
            result = factor(
                dataset, rank, loaded, strategy, max_shots, seed, progress=progress, **chosen
            )
        delivery.send(result)
    exit_unless_converged(result, loaded)
