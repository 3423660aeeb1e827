"""HDF5: Cell Ranger's .h5 files, and any other by the name of a dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from qdca_core.installation import require
from qdca_core.io.cubes import bands_last, cube_dataset
from qdca_core.io.dataset import REAL_KINDS, Dataset, as_dataset, axis_labels, band_dimension
from qdca_core.io.features import of_one_type
from qdca_core.io.limits import check_array, check_indices, check_memory, check_sparse_shape
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import screen_array
from qdca_core.io.variables import Variable, Variables, choose, with_wavelengths

_TENX_PARTS = {"data", "indices", "indptr", "shape", "barcodes"}


def read(path: Path, options: ReadOptions) -> Dataset:
    require("h5py", "Reading an HDF5 file")
    import h5py

    with h5py.File(path, "r") as file:
        groups = {name: node for name, node in file.items() if isinstance(node, h5py.Group)}
        if matrices := {name: node for name, node in groups.items() if {*node} >= _TENX_PARTS}:
            return _read_tenx(matrices, options)
        if {"obs", "var"} <= groups.keys():
            from qdca_core.io import h5ad

            return h5ad.read(path, options)
        nodes: dict[str, Any] = {}
        file.visititems(nodes.__setitem__)
        arrays = {
            name: Variable(node.shape or (), node.dtype.name, node.dtype.kind in REAL_KINDS)
            for name, node in nodes.items()
            if isinstance(node, h5py.Dataset)
        }
        node = file[choose(arrays, options.var and options.var.strip("/"))]
        return _read_array(node, arrays, options)


def _read_tenx(matrices: dict[str, Any], options: ReadOptions) -> Dataset:
    """Cell Ranger 2 has a matrix for each genome, and later releases one with feature types."""
    name = "matrix"
    if name not in matrices:
        listed = {n: Variable(tuple(matrices[n]["shape"]), "sparse", True) for n in matrices}
        name, options = choose(listed, options.var), replace(options, var=None)
    group = matrices[name]
    shape = tuple(group["shape"][()].tolist())
    check_sparse_shape(shape)
    check_memory(group["data"].nbytes + group["indices"].nbytes, "this sparse matrix")
    values = csc_array(tuple(group[part][()] for part in ("data", "indices", "indptr")), shape)
    check_indices(values)

    def texts(*names: str) -> list[str]:
        return next((group[n].asstr("utf-8")[()].tolist() for n in names if n in group), [])

    dataset = replace(
        as_dataset(values),
        row_labels=texts("features/name", "gene_names") or None,
        column_labels=texts("barcodes"),
    )
    return of_one_type(dataset, texts("features/feature_type"), options)


def _read_array(node: Any, arrays: Variables, options: ReadOptions) -> Dataset:
    """netCDF 4, which xarray writes, names the axes and the value that means no data."""
    check_array(node.shape, node.dtype.itemsize)
    values = bands_last(node[()], options.band_axis)
    scales = [axis[0] for axis in node.dims if len(axis)]
    labels = None
    if node.ndim == len(scales) == 3 and not options.band_axis:
        axis = band_dimension([scale.name.rpartition("/")[2] for scale in scales])
        values, places = np.moveaxis(values, axis, 2), scales[axis][()]
        if places.dtype.kind in REAL_KINDS and places.any():
            labels = axis_labels(places.tolist())
    fill = np.ravel(node.attrs.get("_FillValue", node.attrs.get("Data_Ignore_Value", [])))
    if node.ndim == 2 and len(fill) and (absent := values == fill[0]).any():
        values = np.where(absent, np.nan, values)
    dataset = with_wavelengths(
        as_dataset(values), arrays, lambda name: node.file[name][()], options.transpose
    )
    if node.ndim == 3 and (len(fill) or labels):
        no_data = float(fill[0]) if len(fill) else None
        return cube_dataset(
            values, options, no_data=no_data, band_labels=dataset.column_labels or labels
        )
    return screen_array(dataset, options)
