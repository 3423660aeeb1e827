"""Matrix Market files, with the gene and cell names that Cell Ranger saves beside them."""

import gzip
import re
from dataclasses import replace
from io import BufferedReader
from itertools import product
from pathlib import Path

from scipy.io import mminfo, mmread

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset, as_dataset
from qdca_core.io.features import of_one_type
from qdca_core.io.limits import check_array, check_memory, check_sparse_shape
from qdca_core.io.options import ReadOptions

_BYTES_PER_ENTRY = 16
_MATRIX_WORD = re.compile(r"matrix|counts?")


def read(path: Path, options: ReadOptions) -> Dataset:
    path = _only_matrix(path) if path.is_dir() else path
    rows, columns, entries, layout, _, _ = mminfo(path)
    if layout == "array":
        check_array((rows, columns), item_size=8)
    else:
        check_sparse_shape((rows, columns))
        check_memory(entries * _BYTES_PER_ENTRY, f"a sparse matrix with {entries:,} entries")
    if _last_byte(path) != b"\n":  # scipy crashes the process on some such files
        raise InputError("the file is truncated: its last line has no line end")
    features, cells = _beside(path, "features", "genes"), _beside(path, "barcodes")
    genes_across = bool(features) and len(features) == columns != rows
    down, across = (cells, features) if genes_across else (features, cells)
    dataset = replace(
        as_dataset(mmread(path, spmatrix=False)),
        row_labels=_names(down, rows, "rows"),
        column_labels=_names(across, columns, "columns"),
    )
    types = [line[2] for line in features[-(columns if genes_across else rows) :] if len(line) > 2]
    return of_one_type(dataset, types, options, across=genes_across)


def _only_matrix(folder: Path) -> Path:
    """Cell Ranger 2 keeps its files one level down, in a folder named after the genome."""
    for level in ("", "*/"):
        found = sorted([*folder.glob(f"{level}*.mtx"), *folder.glob(f"{level}*.mtx.gz")])
        found = [file for file in found if file.with_suffix("") not in found]
        if len(found) > 1:
            names = ", ".join(str(file.relative_to(folder)) for file in found[:10])
            raise InputError(f"this folder holds several matrices; name one of them: {names}")
        if found:
            return found[0]
    raise InputError("this is not a file, nor a 10x folder that holds a matrix.mtx")


def _open(path: Path) -> gzip.GzipFile | BufferedReader:
    return gzip.GzipFile(path) if path.suffix == ".gz" else path.open("rb")


def _last_byte(path: Path) -> bytes:
    last = b""
    with _open(path) as file:
        while block := file.read(1 << 20):
            last = block[-1:]
    return last


def _beside(path: Path, *tables: str) -> list[list[str]]:
    """For s1_matrix.mtx, the cells of each line of s1_barcodes.tsv, say, compressed or not."""
    stem = path.name.removesuffix(".gz").removesuffix(".mtx")
    # The matrix's own word gives way to the table's, wherever in the name it stands.
    places = [(stem[: word.start()], stem[word.end() :]) for word in _MATRIX_WORD.finditer(stem)]
    places += [(f"{stem}_", ""), (f"{stem}.", "")]
    for (before, after), name, *ending in product(places, tables, (".tsv", ".txt"), ("", ".gz")):
        if (table := path.with_name("".join([before, name, after, *ending]))).is_file():
            with _open(table) as file:
                lines = file.read().decode("utf-8-sig").splitlines()
            return [line.replace('"', "").split("\t") for line in lines if line]
    return []


def _names(table: list[list[str]], count: int, noun: str) -> list[str] | None:
    """The second column, which holds the genes' symbols, if there is one."""
    if table and len(table) not in (count, count + 1):  # there may be a header
        raise InputError(
            f"the matrix has {count:,} {noun}, and the file of their names beside it has "
            f"{len(table):,} lines; they are from different runs, or one is truncated"
        )
    return [line[:2][-1] for line in table[-count:]] or None
