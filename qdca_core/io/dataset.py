"""A matrix with the user's own names for its rows and columns."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.limits import check_sparse_shape

Label = str | tuple[int, int]
REAL_KINDS = "biuf"
# R puts an X before a heading that is a number. X1, X2, ... merely count its columns.
_AXIS_LABEL = re.compile(
    r"(?:X(?=\d{3}))?(-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?) ?(?:nm|[uµμ]m|cm-1)?"
)
_BAND_DIMENSION = re.compile(
    r"band|wave|wvl|^wl$|lambda|chan|^c$|spectr|shift|energy|freq|^m/?z$|variable", re.IGNORECASE
)
_PLACE_DIMENSION = re.compile(
    r"[xy]|lat(itude)?|lon(gitude)?|(row|col|column|line|sample)s?|(east|north)ing|height|width"
    r"|(down|cross|along)_?track",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Georeference:
    """Where an image lies on the ground, in the terms of the file that it came from."""

    crs: str | None = None
    """A GeoTIFF's coordinate system, as WKT."""
    transform: tuple[float, ...] | None = None
    """A GeoTIFF's a to f, where x = a * sample + b * line + c and y = d * sample + e * line + f."""
    control_points: tuple[tuple[float, ...], ...] = ()
    """Line, sample, x, y and z of each ground control point, if those place it instead."""
    envi_fields: Mapping[str, str] = field(default_factory=dict)
    """An ENVI header's `map info` and its like, as the text after the equals sign."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Row i of `values` is the caller's row i, or a cube's pixel i."""

    values: Any
    """Two-dimensional: an ndarray, a memory map or a scipy CSR array."""
    usable: NDArray[np.bool_] | None = None
    """False for rows without data, whose values mean nothing. None if every row has data."""
    row_labels: Sequence[str] | None = None
    column_labels: Sequence[str] | None = None
    image_shape: tuple[int, int] | None = None
    """Lines and samples, if the rows are pixels."""
    image_order: Literal["C", "F"] = "C"
    """Whether pixels run along lines, or down samples as in a matrix that MATLAB flattened."""
    bands: NDArray[np.intp] | None = None
    """The file's band in each column, counted from 0. None unless bad bands were left out."""
    wavelength_unit: str | None = None
    """Set, if only to "", when the column labels are known to be wavelengths."""
    source: Mapping[str, object] = field(default_factory=dict)
    """The arguments with which `read` gives this dataset again. Empty if not from a file."""
    notes: tuple[str, ...] = ()
    """Sentences that say what was left out of the file, and why."""
    file_format: str | None = None
    """Such as "text", "ENVI" or "TIFF". None if not from a file."""
    georeference: Georeference | None = None

    @property
    def wavelengths(self) -> NDArray[np.float64] | None:
        """The columns' places on a spectral axis, if every label is one: 400, 400 nm or X400."""
        labels = self.column_labels or [""]
        if axis_value(labels[0]) is None or None in (numbers := list(map(axis_value, labels))):
            return None
        return np.array(numbers, float)

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def label(self, row: int) -> Label | None:
        """What the user calls this row: its label, or its (line, sample) counted from 0."""
        if self.image_shape is not None:
            line, sample = np.unravel_index(row, self.image_shape, order=self.image_order)
            return int(line), int(sample)
        return None if self.row_labels is None else self.row_labels[row]

    def image(self, per_row: NDArray[Any]) -> NDArray[Any]:
        """Arrange an array with one entry per row, such as the weights, by line and sample."""
        if self.image_shape is None:
            raise InputError("the rows of this matrix are not the pixels of an image")
        return per_row.reshape(*self.image_shape, *per_row.shape[1:], order=self.image_order)

    def dense(self) -> NDArray[Any]:
        """The values as one array, with zeros in the rows that have no data."""
        matrix = self.values if isinstance(self.values, np.ndarray) else self.values.toarray()
        return matrix if self.usable is None else np.where(self.usable[:, None], matrix, 0)

    def transposed(self) -> "Dataset":
        if self.image_shape is not None:
            raise InputError("--transpose does not apply to an image: its pixels are the rows")
        if self.usable is not None:
            raise InputError("--transpose does not apply where rows are marked as holding no data")
        return replace(
            self,
            values=as_dataset(self.values.T).values,
            row_labels=self.column_labels,
            column_labels=self.row_labels,
            bands=None,
            wavelength_unit=None,
        )

    def without(self, unusable: NDArray[np.bool_]) -> "Dataset":
        """The same rows under the same numbers, with these marked as holding no data."""
        usable = ~unusable if self.usable is None else self.usable & ~unusable
        if not usable.any():
            raise InputError("every row is masked or lacks data")
        return replace(self, usable=None if usable.all() else usable)


def axis_labels(places: Iterable[float]) -> list[str]:
    """Labels for the places on an axis, such as wavelengths."""
    return [f"{place:.10g}" for place in places]


def axis_value(label: str) -> float | None:
    match = _AXIS_LABEL.fullmatch(label.strip())
    return float(match[1].replace(",", ".")) if match else None


def as_dataset(data: object) -> Dataset:
    """Wrap an array, a sparse matrix, a DataFrame, a DataArray, an AnnData or a cube.

    Checks the shape and the type, not the values. Rows with a masked entry become unusable.
    """
    if isinstance(data, Dataset):
        return data
    if _is_instance(data, "pandas", "DataFrame"):
        return _from_frame(data)
    if _is_instance(data, "xarray", "DataArray", "Dataset"):
        return _from_xarray(data)
    if _is_instance(data, "anndata", "AnnData"):
        return _from_anndata(data)
    if _is_instance(data, "scipy.sparse", "sparray", "spmatrix"):
        return _from_sparse(data)
    if _is_instance(data, "os", "PathLike") or isinstance(data, str):
        raise InputError(f"expected a matrix, not a name: open it with qdca.read({str(data)!r})")
    if isinstance(data, np.ma.MaskedArray):
        return _from_masked(data)
    array = _real_array(data)
    _check_shape(array.shape, dimensions=(2, 3))
    if array.ndim == 2:
        return Dataset(array)
    return Dataset(array.reshape(-1, array.shape[2]), image_shape=array.shape[:2])


def _is_instance(data: object, module: str, *classes: str) -> bool:
    """Imports nothing: an object's library is loaded if the object exists."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(data, getattr(library, c)) for c in classes)


def _check_shape(shape: tuple[int, ...], dimensions: tuple[int, ...]) -> None:
    if len(shape) not in dimensions:
        raise InputError(f"expected a matrix or a lines x samples x bands cube, got shape {shape}")
    if 0 in shape:
        raise InputError(f"the matrix is empty: its shape is {shape}")


def check_real(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in REAL_KINDS:
        held = {"c": "complex numbers", "U": "text", "S": "text", "V": "records"}
        raise InputError(f"expected real numbers, got {held.get(dtype.kind, dtype)}")


def _real_array(data: object) -> NDArray[Any]:
    try:
        array = data if isinstance(data, np.memmap) else np.asarray(data)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"expected numbers in rows of equal length: {error}") from None
    check_real(array.dtype)
    return array


def _from_sparse(matrix: Any) -> Dataset:
    from scipy.sparse import csr_array

    _check_shape(matrix.shape, dimensions=(2,))
    check_sparse_shape(matrix.shape)
    check_real(matrix.dtype)
    return Dataset(csr_array(matrix))


def _from_masked(array: np.ma.MaskedArray[Any, Any]) -> Dataset:
    dataset = as_dataset(array.data)
    masked = np.ma.getmaskarray(array).reshape(dataset.values.shape)
    has_data = ~masked.all(axis=0)
    if has_data.any() and not has_data.all():
        bands = np.flatnonzero(has_data)
        dataset = replace(dataset, values=dataset.values[:, bands], bands=bands)
        dataset = dataset.noting(f"Left out {np.sum(~has_data):,} columns: no data in any row.")
        masked = masked[:, bands]
    if (unusable := np.asarray(masked.any(axis=1))).any():
        count = f"{unusable.sum():,} of {len(unusable):,}"
        dataset = dataset.noting(f"Left out {count} rows: masked, or without data.")
    return dataset.without(unusable)


def band_dimension(names: Sequence[str]) -> int:
    """Which of a cube's three named dimensions holds the bands; the last, if none is named so."""
    spectral = [i for i, name in enumerate(names) if _BAND_DIMENSION.search(name)]
    others = [i for i, name in enumerate(names) if not _PLACE_DIMENSION.fullmatch(name)]
    return (spectral or others or [2])[-1]


def _from_xarray(array: Any) -> Dataset:
    if hasattr(array, "data_vars"):  # a Dataset: one cube, or one variable for each band
        held = [variable for variable in array.data_vars.values() if variable.ndim > 1]
        array = held[0] if len(held) == 1 else array[[v.name for v in held]].to_dataarray()
    if array.ndim > 3:
        array = array.squeeze()
    names = list(map(str, array.dims))
    _check_shape(array.shape, dimensions=(2, 3))
    if array.ndim == 3:
        array = array.transpose(..., array.dims[band_dimension(names)])
        values, fill = array.to_numpy(), array.attrs.get("_FillValue", array.attrs.get("nodata"))
        absent = values == fill if fill else np.isnan(values)
        if fill == 0:  # also a reading in a dark band
            absent |= (values == 0).all(axis=2, keepdims=True)
        dataset = _from_masked(np.ma.array(values, mask=absent | np.isnan(values)))
        dataset = replace(dataset, georeference=_rio_georeference(array))
    else:
        if _BAND_DIMENSION.search(names[0]) and not _BAND_DIMENSION.search(names[1]):
            array = array.T
        rows = array.indexes.get(array.dims[0])
        labels = None if rows is None else _index_labels(rows)
        dataset = replace(as_dataset(array.to_numpy()), row_labels=labels)
    along = [c for c in array.coords.values() if c.dims == array.dims[-1:]]
    if not along:
        return dataset
    axis = max(along, key=lambda c: (str(c.name).lower().startswith("wave"), c.name in array.dims))
    places = axis.to_numpy() if dataset.bands is None else axis.to_numpy()[dataset.bands]
    labels = [f"{p:.10g}" if isinstance(p, float) else str(p) for p in places.tolist()]
    return replace(dataset, column_labels=labels, wavelength_unit=axis.attrs.get("units"))


def _rio_georeference(array: Any) -> Georeference | None:
    """What rioxarray knows, if the caller has loaded it."""
    if "rioxarray" not in sys.modules or array.rio.crs is None:
        return None
    return Georeference(array.rio.crs.to_wkt(), tuple(array.rio.transform())[:6])


def _from_anndata(cells: Any) -> Dataset:
    rows, columns = _index_labels(cells.obs_names), _index_labels(cells.var_names)
    return replace(as_dataset(cells.X), row_labels=rows, column_labels=columns)


def _from_frame(frame: Any) -> Dataset:
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in REAL_KINDS and not _holds_numbers(frame[name]):
            raise InputError(
                f"column {name!r} holds {dtype}, not numbers: drop it, "
                f"or label the rows with it by set_index({name!r})"
            )
    if {getattr(dtype, "fill_value", None) for dtype in frame.dtypes} == {0}:
        values = frame.sparse.to_coo()
    elif all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        values = frame.to_numpy()
    else:
        values = frame.to_numpy(dtype=float, na_value=np.nan)
    return replace(
        as_dataset(values),
        row_labels=_index_labels(frame.index),
        column_labels=_index_labels(frame.columns),
    )


def _holds_numbers(column: Any) -> bool:
    """A transposed or filtered frame often keeps its numbers as objects."""
    return bool(np.asarray(column.infer_objects()).dtype.kind in REAL_KINDS) and (
        getattr(column, "dtype", None) == np.dtype(object)
    )


def _index_labels(index: Any) -> list[str] | None:
    if index.equals(sys.modules["pandas"].RangeIndex(len(index))):
        return None
    return [", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in index]
