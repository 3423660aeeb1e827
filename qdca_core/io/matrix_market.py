"""Matrix Market files, with the gene and cell names that Cell Ranger saves beside them."""

import gzip
from dataclasses import replace
from io import BufferedReader
from pathlib import Path

from scipy.io import mminfo, mmread

from qdca_core.errors import InputError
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
    if _last_byte(path) != b"\n":  # scipy crashes the process on some such files
        raise InputError("the file is truncated: its last line has no line end")
    return replace(
        as_dataset(mmread(path, spmatrix=False)),
        row_labels=_names(path, "features", rows) or _names(path, "genes", rows),
        column_labels=_names(path, "barcodes", columns),
    )


def _open(path: Path) -> gzip.GzipFile | BufferedReader:
    return gzip.GzipFile(path) if path.suffix == ".gz" else path.open("rb")


def _last_byte(path: Path) -> bytes:
    last = b""
    with _open(path) as file:
        while block := file.read(1 << 20):
            last = block[-1:]
    return last


def _names(path: Path, table: str, count: int) -> list[str] | None:
    """For matrix.mtx, the names in barcodes.tsv, say: its second column if it has one."""
    prefix, found, compression = path.name.rpartition("matrix.mtx")
    beside = path.with_name(f"{prefix}{table}.tsv{compression}")
    if not (found and beside.is_file()):
        return None
    with _open(beside) as file:
        lines = file.read().decode().splitlines()
    return [line.split("\t")[:2][-1] for line in lines] if len(lines) == count else None
