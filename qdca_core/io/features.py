"""10x Genomics' feature types: antibodies, guides and peaks share a matrix with the genes."""

from collections.abc import Sequence

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import selection
from qdca_core.io.dataset import Dataset
from qdca_core.io.options import ReadOptions

_GENES = "Gene Expression"


def of_one_type(
    dataset: Dataset, types: Sequence[str], options: ReadOptions, *, across: bool = False
) -> Dataset:
    """Keep the genes, or the type that --var names. The features are rows, unless `across`."""
    rows, columns = selection.lines_of(dataset)
    features, present = columns if across else rows, list(dict.fromkeys(types))
    if options.var is not None and options.var not in present:
        held = ", ".join(map(repr, present[:10])) or "none"
        raise InputError(f"--var: there is no feature type {options.var!r}; the file has {held}")
    wanted, notes = options.var or _GENES, []
    if wanted in present and len(types) == len(features.kept):
        for kind in [kind for kind in present if kind != wanted]:
            notes += features.leave_out(
                np.array(types) == kind, f"of type {kind!r}, not {wanted!r}"
            )
    notes += selection.choose_columns(columns, options) + selection.choose_rows(rows, options)
    return selection.keep(dataset.noting(*notes), rows.kept, columns.kept, options)
