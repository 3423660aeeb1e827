"""Opening a file: pick its format, then apply what is common to all formats."""

import os
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np

from qdca_core.errors import InputError, QDCAError
from qdca_core.io.dataset import Dataset
from qdca_core.io.envi import described_tiff, find_header
from qdca_core.io.limits import check_array
from qdca_core.io.options import (
    COMMON_OPTIONS,
    TABLE_OPTIONS,
    BandAxis,
    Decimal,
    Missing,
    Picks,
    ReadOptions,
    as_base,
    as_picks,
)

_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class _Format:
    name: str
    module: str
    options: tuple[str, ...] = ()
    transposes: bool = False
    """The reader applies --transpose itself, as what else it reads depends on that."""


_TEXT = _Format("text", "text", (*TABLE_OPTIONS, "encoding"))
_EXCEL = _Format("Excel", "workbook", (*TABLE_OPTIONS, "var"))
_ENVI = _Format("ENVI", "envi")
_TIFF = _Format("TIFF", "tiff", ("band_axis",))
_MATLAB = _Format("MATLAB", "matlab", ("var",), transposes=True)
_MATRIX_MARKET = _Format("Matrix Market", "matrix_market", ("var",))
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".gct"), _TEXT),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), _EXCEL),
    ".npy": _Format("NumPy", "npy", ("band_axis",)),
    ".npz": _Format("NumPy archive", "npz", ("var", "band_axis")),
    ".mat": _MATLAB,
    **dict.fromkeys((".mtx", ".mtx.gz"), _MATRIX_MARKET),
    **dict.fromkeys((".h5", ".hdf5", ".nc"), _Format("HDF5", "hdf5", ("var", "band_axis"))),
    ".h5ad": _Format("AnnData", "h5ad", ("var",)),
    **dict.fromkeys((".tif", ".tiff"), _TIFF),
    ".hdr": _ENVI,
}
_NOT_TABLES = (b"<", b"MATLAB", b"# Created by Octave")
_MOST_DECADES = 30
_COMPRESSED = (".gz", ".bz2", ".xz")


def user_path(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ as the home folder. `Path.expanduser` raises on "~$book.xlsx"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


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
    columns: Picks = None,
    drop_columns: Picks = None,
    drop_rows: Picks = None,
    unlog: float | str | None = None,
) -> Dataset:
    """Open a table, a matrix or an image cube. Each argument is the flag of the same name.

    Args:
        var: The array, sheet, layer or feature type to read, where the file has several.
        transpose: Take the file's columns as the rows among which anchors are found.
        missing: Read empty cells and NaN as "zero", or "skip" the rows that have any.
        header: Whether a table's first row names the columns.
        label_columns: How many of a table's first columns name the rows.
        skip_lines: Lines to ignore at the top of a table.
        decimal: A table's decimal mark.
        encoding: A text file's encoding, if not UTF-8.
        band_axis: Whether a NumPy or TIFF cube has its bands "first" or "last".
        columns: The file's columns, or an image's bands, that are data: names, positions from 0,
            or ranges of either or of wavelengths, such as `"400-900"`.
        drop_columns: Columns or bands to leave out, given in the same way.
        drop_rows: The file's rows to leave out, given in the same way.
        unlog: The base (2, 10 or "e") of the logarithms that the file holds, to undo them.
    """
    file = user_path(path)
    options = ReadOptions(
        var,
        transpose,
        missing,
        header,
        label_columns,
        skip_lines,
        decimal,
        encoding,
        band_axis,
        as_picks(columns),
        as_picks(drop_columns),
        as_picks(drop_rows),
        as_base(unlog),
    )
    try:
        kind = _format_of(file)
        dataset = _load(file, kind, options)
        if transpose and not kind.transposes:
            dataset = dataset.transposed()
        if options.unlog:
            dataset = _unlogged(dataset, options.unlog)
        if missing:
            dataset = _settle_missing(dataset, missing)
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error.__cause__
    source = {"path": str(file.resolve()), **options.given()}
    return replace(dataset, source=source, file_format=dataset.file_format or kind.name)


def _format_of(file: Path) -> _Format:
    if file.is_dir():
        return _MATRIX_MARKET
    if not file.is_file():
        raise InputError("this is not a file" if file.exists() else "no such file")
    if not (start := _first_bytes(file)):
        raise InputError("the file is empty")
    if start.startswith(_LFS_POINTER):
        raise InputError("this is a Git LFS pointer, not the data; run `git lfs pull`")
    name = file.name.lower()
    known = next((kind for suffix, kind in _FORMATS.items() if name.endswith(suffix)), None)
    # Sequencing services call their text .xls, and MATLAB's `save -ascii` calls it .mat.
    if known in (_EXCEL, _MATLAB) and b"\0" not in start and not start.startswith(_NOT_TABLES):
        return _TEXT
    if known or find_header(file):
        return known or _ENVI
    if name.endswith(_COMPRESSED):
        if _FORMATS.get(Path(file.stem).suffix.lower(), _TEXT) is not _TEXT:
            raise InputError("only text and .mtx files are read compressed; unpack this one first")
    elif b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16
        raise InputError(
            "unknown kind of file: it is not text, and has no ENVI header beside it; "
            f"QDCA reads {' '.join(_FORMATS)}"
        )
    return _TEXT


def _first_bytes(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(1024)
    except PermissionError as error:
        raise InputError("no permission to read it") from error


def _load(file: Path, kind: _Format, options: ReadOptions) -> Dataset:
    for name in options.given():
        if name not in (*COMMON_OPTIONS, *kind.options):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind.name} files")
    try:
        if kind is _ENVI and (tiff := described_tiff(file)):
            file, kind = tiff, _TIFF
        reader = import_module(f"qdca_core.io.{kind.module}")
        dataset: Dataset = reader.read(file, options)
    except (QDCAError, ImportError):
        raise
    except PermissionError as error:
        raise InputError(f"no permission to read {error.filename}") from error
    except Exception as error:  # The formats' libraries raise every type there is on a bad file.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"truncated, damaged or not in {kind.name} format ({cause})") from error
    return dataset


def _unlogged(dataset: Dataset, base: float) -> Dataset:
    """log(x + 1) has zeros and nothing below them, which log(x) has only by chance."""
    if dense := isinstance(dataset.values, np.ndarray):
        check_array(dataset.values.shape, item_size=8)
    values = dataset.values.astype(float, subok=False) if dense else dataset.values.astype(float)
    if dense and dataset.usable is not None:
        values[~dataset.usable] = np.nan
    entries = values if dense else values.data
    shifted = not dense or np.fmin.reduce(entries, axis=None) == 0
    largest = np.fmax.reduce(entries, axis=None, initial=0)
    if largest * np.log10(base) > _MOST_DECADES:
        raise InputError(f"--unlog: the values reach {largest:,.6g}, so they are not logarithms")
    entries *= np.log(base)
    (np.expm1 if shifted else np.exp)(entries, out=entries)
    note = f"Took each value as the logarithm of {'x + 1' if shifted else 'x'} to base {base:.4g}."
    return replace(dataset, values=values).noting(note)


def _settle_missing(dataset: Dataset, missing: Missing) -> Dataset:
    values = dataset.values
    dense = isinstance(values, np.ndarray)
    # A sum is NaN if any term is, and needs no mask as large as the matrix.
    incomplete = np.isnan(values.sum(axis=1, dtype=float))
    if dataset.usable is not None:
        incomplete &= dataset.usable
    if not incomplete.any():
        return dataset
    if missing == "skip":
        count = f"{incomplete.sum():,} of {len(incomplete):,}"
        return dataset.without(incomplete).noting(f"Left out {count} rows: missing values.")
    filled = np.array(values) if dense else values.copy()
    entries = filled if dense else filled.data
    entries[np.isnan(entries)] = 0
    return replace(dataset, values=filled)
