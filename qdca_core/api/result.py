"""What `factor` returns, and how to open one that was saved."""

from os import PathLike
from typing import TYPE_CHECKING

from qdca_core.io.reading import user_path
from qdca_core.results import loading, saving
from qdca_core.results.factorization import Factorization

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Factorization):
    """A separable factorization, X is about `weights @ basis`, that can be drawn and saved.

    What is made from the endmembers is computed on first use, from the matrix that was passed.
    """

    def plot(self) -> "Figure":
        """Draw the endmembers, the rows in their simplex, and maps or proportions."""
        from qdca_core.results.plots import plot_factorization

        return plot_factorization(self)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every array, as tables and rasters too, with what is needed to repeat the run."""
        saving.save_result(self, folder, overwrite=overwrite)


def load_result(folder: str | PathLike[str]) -> Result:
    """Open what `--out` or `Result.save` wrote. The data that it came from are not needed."""
    return loading.load(Result, user_path(folder))
