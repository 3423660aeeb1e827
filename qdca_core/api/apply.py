"""Known endmembers on other data. No circuit runs."""

from os import PathLike
from typing import TYPE_CHECKING

from qdca_core.api.result import Result, load_result
from qdca_core.errors import InputError
from qdca_core.io import Dataset, as_dataset, read
from qdca_core.io.reading import user_path
from qdca_core.options import Convention, FractionOptions
from qdca_core.results import saving
from qdca_core.results.matching import on_columns_of
from qdca_core.results.unmixing import Unmixing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Applied(Unmixing):
    """What `apply` returns: fractions on given endmembers, which can be drawn and saved."""

    def plot(self) -> "Figure":
        """Draw the endmembers, the rows in their simplex, and maps or bars of the fractions."""
        from qdca_core.results.plots import plot_unmixing

        return plot_unmixing(self)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the endmembers, fractions and residuals, as tables and rasters too."""
        saving.save_unmixing(self, folder, overwrite=overwrite)


def apply(endmembers: object, X: object, fractions: Convention | None = None) -> Applied:
    """Unmix the rows of `X` on known endmembers, matching columns by wavelength or by name.

    Args:
        endmembers: A `Result` or its folder; or a spectral library, as a file or a matrix.
        X: Anything that `factor` takes.
        fractions: As for `factor`. By default the result's own convention, or `"shares"`.
    """
    if isinstance(endmembers, str | PathLike):
        path = user_path(endmembers)
        endmembers = load_result(path) if path.is_dir() else read(endmembers)
    dataset = as_dataset(X)
    if isinstance(endmembers, Result):
        library, default = endmembers.library, endmembers.settings.options["fractions"]
    else:
        library, default = _spectra_as_rows(as_dataset(endmembers), dataset), "shares"
    return Applied.of(library, dataset, FractionOptions(fractions=fractions or default).fractions)


def _spectra_as_rows(library: Dataset, dataset: Dataset) -> Dataset:
    """Libraries are kept with a spectrum to a row or to a column."""
    if library.image_shape is not None:
        raise InputError("the endmembers are an image; expected a result or a spectral library")
    try:
        on_columns_of(library, dataset)
    except InputError as as_rows:
        try:
            on_columns_of(library := library.transposed(), dataset)
        except InputError:
            raise as_rows from None
    return library
