"""What `factor` returns."""

from os import PathLike
from typing import TYPE_CHECKING

from qdca_core.results import saving
from qdca_core.results.factorization import Factorization

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Factorization):
    """A separable factorization, X is about `weights @ basis`, that can be drawn and saved."""

    def plot(self) -> "Figure":
        """Draw the anchors, the rows in their simplex and, for a cube, the abundance maps."""
        from qdca_core.results.plots import plot_factorization

        return plot_factorization(self.dataset, self.anchors, self.basis, self.weights)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the anchors, basis and weights, with what is needed to repeat the run."""
        saving.save_result(self, folder, overwrite=overwrite)
