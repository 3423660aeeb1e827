"""Rows as mixtures of endmembers: what is drawn, mapped and exported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qdca_core.anchoring.fractions import unmix
from qdca_core.io import Dataset
from qdca_core.ir import Array
from qdca_core.options import Convention
from qdca_core.results import printing
from qdca_core.results.matching import on_columns_of

_POOR_FIT = 0.25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Unmixing(printing.Printed):
    """The rows of `dataset` as mixtures of r endmembers."""

    dataset: Dataset
    endmembers: Array
    """(r, m), on the data's own columns. NaN in a column that the endmembers do not cover."""
    names: Sequence[str]
    """Of the endmembers."""
    convention: Convention
    fractions: Array
    """(n, r). Each row sums to 1, or is NaN if it has no data or no weight."""
    residuals: Array | None
    """(n,) each row's relative error."""
    error: float
    """The relative error of the whole, in the Frobenius norm."""
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, library: Dataset, dataset: Dataset, convention: Convention) -> Self:
        """Unmix `dataset` on the rows of `library`, after matching their columns."""
        endmembers, notes = on_columns_of(library, dataset)
        fractions, residuals, error = unmix(dataset.values, endmembers, convention, dataset.usable)
        if error > _POOR_FIT:
            cause = (
                "are in other units" if convention == "sum-to-one" else "were measured otherwise"
            )
            notes.append(
                f"The endmembers leave an error of {error:.0%}: the data hold other materials, "
                f"or {cause}."
            )
        return cls(
            dataset=dataset,
            endmembers=endmembers,
            names=library.row_labels or [f"endmember {k}" for k in range(len(endmembers))],
            convention=convention,
            fractions=fractions,
            residuals=residuals,
            error=error,
            notes=[*dataset.notes, *(f"In the library: {note}" for note in library.notes), *notes],
        )

    @property
    def abundances(self) -> Array:
        """A cube's fractions as (lines, samples, r) maps."""
        return self.dataset.image(self.fractions)

    @property
    def library(self) -> Dataset:
        """The endmembers as labelled rows."""
        return as_library(self.dataset, self.endmembers, self.names)

    @property
    def mean_fractions(self) -> Array:
        """(r,) over the rows that have fractions."""
        counted = np.count_nonzero(~np.isnan(self.fractions[:, 0]))
        means: Array = np.nansum(self.fractions, axis=0) / max(counted, 1)
        return means

    def summary(self) -> dict[str, object]:
        """The scalar fields, as plain values for JSON."""
        return {
            "endmembers": list(self.names),
            "mean_fractions": self.mean_fractions.tolist(),
            "fractions": self.convention,
            "error": self.error,
            "notes": list(self.notes),
            **printing.taken_as_data(self.dataset),
        }

    def facts(self) -> list[tuple[str, str]]:
        """The result in words, as (heading, text) lines."""
        means = zip(self.names, self.mean_fractions.tolist(), strict=True)
        return [
            ("matrix", printing.extent(self.dataset)),
            *(
                (f"endmember {k}", f"{printing.in_words(name)}, mean fraction {mean:.3f}")
                for k, (name, mean) in enumerate(means)
            ),
            ("fractions", self.convention),
            ("error", printing.percent(self.error)),
            *(("note", printing.in_words(note)) for note in self.notes),
        ]


def as_library(dataset: Dataset, endmembers: Array, names: Sequence[str]) -> Dataset:
    """`endmembers` as labelled rows under the columns of `dataset`."""
    columns = Dataset(endmembers, None, names, dataset.column_labels)
    return replace(columns, bands=dataset.bands, wavelength_unit=dataset.wavelength_unit)
