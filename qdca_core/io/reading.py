"""Opening a file: pick its format, then apply what is common to all formats."""

import os
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np

from qdca_core.errors import InputError, QDCAError
from qdca_core.io.dataset import Dataset
from qdca_core.io.envi import find_header
from qdca_core.io.options import TABLE_OPTIONS, BandAxis, Decimal, Missing, ReadOptions

_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class _Format:
    name: str
    module: str
    options: tuple[str, ...] = ()
    transposes: bool = False
    """The reader applies --transpose itself, as what else it reads depends on that."""


_TEXT = _Format("text", "tables.text", (*TABLE_OPTIONS, "encoding"))
_EXCEL = _Format("Excel", "tables.excel", (*TABLE_OPTIONS, "var"))
_ENVI = _Format("ENVI", "envi")
_TIFF = _Format("TIFF", "tiff", ("band_axis",))
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz"), _TEXT),
    **dict.fromkeys((".gct", ".gct.gz"), _TEXT),
    **dict.fromkeys((".xlsx", ".xlsm"), _EXCEL),
    ".npy": _Format("NumPy", "npy", ("band_axis",)),
    ".npz": _Format("NumPy archive", "npz", ("var", "band_axis")),
    ".mat": _Format("MATLAB", "matlab", ("var",), transposes=True),
    **dict.fromkeys((".mtx", ".mtx.gz"), _Format("Matrix Market", "matrix_market")),
    **dict.fromkeys((".tif", ".tiff"), _TIFF),
    ".hdr": _ENVI,
}


def read(
    path: str | os.PathLike[str],
    var: str | None = None,
    transpose: bool = False,
    *,
    missing: Missing | None = None,
    header: bool | None = None,
    label_columns: int | None = None,
    skip_lines: int = 0,
    decimal: Decimal | None = None,
    encoding: str | None = None,
    band_axis: BandAxis | None = None,
) -> Dataset:
    """Open a table, a matrix or an image cube. Each argument is the flag of the same name.

    Args:
        var: The array or sheet to read, where the file has several.
        transpose: Take the file's columns as the rows among which anchors are found.
        missing: Read empty cells and NaN as "zero", or "skip" the rows that have any.
        header: Whether a table's first row names the columns.
        label_columns: How many of a table's first columns name the rows.
        skip_lines: Lines to ignore at the top of a table.
        decimal: A table's decimal mark.
        encoding: A text file's encoding, if not UTF-8.
        band_axis: Whether a NumPy or TIFF cube has its bands "first" or "last".
    """
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on "~$book.xlsx")
    options = ReadOptions(
        var, transpose, missing, header, label_columns, skip_lines, decimal, encoding, band_axis
    )
    try:
        kind = _format_of(file)
        dataset = _load(file, kind, options)
        if transpose and not kind.transposes:
            dataset = dataset.transposed()
        if missing:
            dataset = _settle_missing(dataset, missing)
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error.__cause__
    source = {"path": str(file.resolve()), **options.given()}
    return replace(dataset, source=source, file_format=dataset.file_format or kind.name)


def _format_of(file: Path) -> _Format:
    if not file.is_file():
        raise InputError("this is not a file" if file.exists() else "no such file")
    if file.stat().st_size == 0:
        raise InputError("the file is empty")
    for suffix, known in _FORMATS.items():
        if file.name.lower().endswith(suffix):
            return known
    if file.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError("this kind of spreadsheet is not read; save it as .xlsx or CSV")
    if find_header(file):
        return _ENVI
    if file.suffix.lower() in (".dat", ".asc"):
        return _TEXT
    raise InputError(
        f"unknown kind of file, with no ENVI header beside it; QDCA reads {' '.join(_FORMATS)}"
    )


def _load(file: Path, kind: _Format, options: ReadOptions) -> Dataset:
    for name in options.given():
        if name not in ("transpose", "missing", *kind.options):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind.name} files")
    reader = import_module(f"qdca_core.io.{kind.module}")
    try:
        with file.open("rb") as opened:
            if opened.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise InputError("this is a Git LFS pointer, not the data; run `git lfs pull`")
        dataset: Dataset = reader.read(file, options)
    except QDCAError:
        raise
    except PermissionError as error:
        raise InputError(f"no permission to read {error.filename}") from error
    except Exception as error:  # The formats' libraries raise every type there is on a bad file.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"truncated, damaged or not in {kind.name} format ({cause})") from error
    return dataset


def _settle_missing(dataset: Dataset, missing: Missing) -> Dataset:
    values = dataset.values
    dense = isinstance(values, np.ndarray)
    # A sum is NaN if any term is, and needs no mask as large as the matrix.
    incomplete = np.isnan(values.sum(axis=1, dtype=float))
    if not incomplete.any():
        return dataset
    if missing == "skip":
        return dataset.without(incomplete)
    filled = np.array(values) if dense else values.copy()
    entries = filled if dense else filled.data
    entries[np.isnan(entries)] = 0
    return replace(dataset, values=filled)
