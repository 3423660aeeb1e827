"""MATLAB files: up to version 7 through scipy, and 7.3, which is HDF5, through h5py."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import matfile_version
from scipy.sparse import csc_array, issparse

from qdca_core.errors import InputError
from qdca_core.installation import require
from qdca_core.io.dataset import REAL_KINDS, Dataset, as_dataset, axis_labels
from qdca_core.io.limits import check_array, check_indices, check_memory, check_sparse_shape
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import screen_array
from qdca_core.io.selection import keep, lines_of, select
from qdca_core.io.variables import Loader, Variable, Variables, choose, holds, with_wavelengths

_ITEM_SIZES = {"double": 8, "single": 4, "logical": 1} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read(path: Path, options: ReadOptions) -> Dataset:
    major, _ = matfile_version(str(path))
    if major < 2:
        return _dataset(*_open_classic(path, options.var), options)
    require("h5py", "Reading a MATLAB v7.3 file")
    import h5py

    with h5py.File(path, "r") as file:
        variables = dict(_hdf5_variables(file))
        return _dataset(variables, lambda name: _load_hdf5(file[name.replace(".", "/")]), options)


def _dataset(variables: Variables, load: Loader, options: ReadOptions) -> Dataset:
    name = _choose(variables, options.var)
    variable = variables[name]
    if variable.kind == "sparse":
        check_sparse_shape(variable.shape)
    elif variable.kind != "logical":  # scipy lists a sparse logical matrix as logical.
        check_array(variable.shape, _ITEM_SIZES.get(variable.kind, 8))
    values = load(name)
    check_indices(values)
    dataset, owner = as_dataset(values), name.removesuffix("data")
    image_shape = _flattened_shape(dataset, variables, load)
    if image_shape and (math.prod(image_shape) == dataset.values.shape[int(options.transpose)]):
        dataset = dataset.transposed() if options.transpose else dataset
    elif image_shape and not options.transpose:
        note = "Took the columns as the pixels, since nRow x nCol is their number."
        dataset = dataset.transposed().noting(note)
    else:
        dataset = with_wavelengths(dataset, variables, load, options.transpose)
        if owner.endswith(".") and owner + "axisscale" in variables:
            dataset = _as_stated(dataset, owner, variables, load, options)
        dataset = screen_array(dataset, options)
        return dataset.transposed() if options.transpose else dataset
    image = replace(dataset, image_shape=image_shape, image_order="F")
    return select(with_wavelengths(image, variables, load, False), options)


def _choose(variables: Variables, wanted: str | None) -> str:
    """An object's matrix is its `data` field, and its other fields only describe that."""
    objects = {name for name, variable in variables.items() if variable.kind == "object"}
    if wanted is not None:
        return choose(variables, f"{wanted}.data" if f"{wanted}.data" in variables else wanted)
    owners = {name for name in objects if f"{name}.data" in variables}
    return choose(
        {
            name: variable
            for name, variable in variables.items()
            if name.partition(".")[0] not in owners or name.partition(".")[2] == "data"
        },
        None,
    )


def _as_stated(
    dataset: Dataset, owner: str, variables: Variables, load: Loader, options: ReadOptions
) -> Dataset:
    """Eigenvector's DataSet has cell arrays with a row for each axis: labels, scale, and use."""

    def stated(field: str, axis: int) -> Any:
        known = owner + field in variables and variables[owner + field].kind == "cell"
        cells = load(owner + field) if known else ()
        return np.ravel(np.ravel(cells[axis])[0]).tolist() if len(cells) == 2 else []

    both, notes = lines_of(dataset), []
    for axis, lines in enumerate(both):
        scale = axis_labels(stated("axisscale", axis))
        names = [str(name).strip() for name in stated("label", axis)]
        preferred = (scale, names) if axis else (names, scale)
        lines.labels = next((x for x in preferred if len(x) == len(lines.kept)), lines.labels)
        if used := stated("include", axis) or stated("includ", axis):
            unused = ~np.isin(np.arange(1, len(lines.kept) + 1), used)
            notes += lines.leave_out(unused, "excluded in the DataSet")
    rows, columns = both
    labelled = replace(dataset, row_labels=rows.labels, column_labels=columns.labels)
    return keep(labelled.noting(*notes), rows.kept, columns.kept, options)


def _flattened_shape(
    dataset: Dataset, variables: Variables, load: Loader
) -> tuple[int, int] | None:
    """The common unmixing scenes are flattened by `reshape`, with their size in nRow and nCol."""
    if dataset.image_shape or not (holds(variables, "nRow", 1) and holds(variables, "nCol", 1)):
        return None
    lines, samples = (int(load(name).item()) for name in ("nRow", "nCol"))
    fits = min(lines, samples) > 1 and lines * samples in dataset.values.shape
    return (lines, samples) if fits else None


def _open_classic(path: Path, wanted: str | None) -> tuple[Variables, Loader]:
    def load(name: str) -> Any:
        return fields[name] if name in fields else loadmat(path, variable_names=[name])[name]

    variables = {
        name: Variable(tuple(shape), kind, kind in (*_ITEM_SIZES, "sparse"))
        for name, shape, kind in whosmat(path)
    }
    fields: dict[str, Any] = {}
    # A struct's fields are known only once it is loaded, so look only if the matrix must be there.
    at_top = any(found.is_matrix and wanted in (None, name) for name, found in variables.items())
    for name, found in variables.items():
        if found.shape == (1, 1) and (
            found.kind == "object" or (found.kind == "struct" and not at_top)
        ):
            fields.update(_struct_fields(name, load(name)))
    for name, value in fields.items():
        kind = "sparse" if issparse(value) else value.dtype.name.replace("object", "cell")
        variables[name] = Variable(value.shape, kind, value.dtype.kind in REAL_KINDS)
    return variables, load


def _struct_fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if value.dtype.names is None or value.size != 1:
        yield name, value
        return
    for field in value.dtype.names:
        yield from _struct_fields(f"{name}.{field}", value[field].item())


def _hdf5_variables(group: Any, prefix: str = "") -> Iterator[tuple[str, Variable]]:
    for name, node in group.items():
        kind = np.asarray(node.attrs.get("MATLAB_class", "")).astype(str).item()
        if "MATLAB_sparse" in node.attrs:
            yield prefix + name, Variable(_sparse_shape(node), "sparse", True)
        elif kind and hasattr(node, "items"):
            if kind != "struct":
                yield prefix + name, Variable((1, 1), "object", False)
            yield from _hdf5_variables(node, f"{prefix}{name}.")
        elif "MATLAB_empty" in node.attrs:
            yield prefix + name, Variable((0, 0), kind, False)
        elif kind:
            shape = getattr(node, "shape", ())[::-1]
            kind = "cell array" if kind == "cell" else kind  # which holds references, not read
            yield prefix + name, Variable(shape, kind, kind in _ITEM_SIZES)


def _sparse_shape(node: Any) -> tuple[int, int]:
    return int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1


def _load_hdf5(node: Any) -> Any:
    if "MATLAB_sparse" not in node.attrs:
        check_array(node.shape[::-1], node.dtype.itemsize)
        return _real(node).T  # MATLAB is column-major, so HDF5 sees its axes reversed.
    if "data" not in node:
        return csc_array(_sparse_shape(node))
    check_memory(node["data"].nbytes + node["ir"].nbytes, "this sparse matrix")
    rows, starts = (node[part][()].astype(np.int64) for part in ("ir", "jc"))
    return csc_array((_real(node["data"]), rows, starts), shape=_sparse_shape(node))


def _real(node: Any) -> Any:
    if node.dtype.names:
        raise InputError("expected real numbers, got complex numbers")
    return node[()]
