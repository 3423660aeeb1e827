"""Matrix Market files."""

from pathlib import Path

from scipy.io import mminfo, mmread

from qdca_core.io.dataset import Dataset, as_dataset
from qdca_core.io.limits import check_array, check_memory, check_sparse_shape
from qdca_core.io.options import ReadOptions

_BYTES_PER_ENTRY = 16


def read(path: Path, options: ReadOptions) -> Dataset:
    rows, columns, entries, layout, _, _ = mminfo(path)
    if layout == "array":
        check_array((rows, columns), item_size=8)
    else:
        check_sparse_shape((rows, columns))
        check_memory(entries * _BYTES_PER_ENTRY, f"a sparse matrix with {entries:,} entries")
    return as_dataset(mmread(path, spmatrix=False))
