"""NumPy's .npz archives, and the sparse matrices that scipy saves in them."""

import math
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io.cubes import bands_last
from qdca_core.io.dataset import REAL_KINDS, Dataset, as_dataset
from qdca_core.io.limits import check_array, check_complete, check_indices, check_memory
from qdca_core.io.npy import read_header
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import screen_array
from qdca_core.io.variables import Variable, choose, with_wavelengths


def read(path: Path, options: ReadOptions) -> Dataset:
    variables, item_sizes = {}, {}
    with ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(".npy"):
                continue
            with archive.open(member) as file:
                shape, dtype = read_header(file)
            if not dtype.hasobject:
                check_complete(shape, dtype.itemsize, member.file_size)
            name = member.filename.removesuffix(".npy")
            kind = "pickled objects, never loaded" if dtype.hasobject else dtype.name
            variables[name] = Variable(shape, kind, dtype.kind in REAL_KINDS)
            item_sizes[name] = dtype.itemsize
    if {"format", "shape", "data"} <= variables.keys():
        if options.var is not None:
            raise InputError("--var does not apply: the file is one sparse matrix")
        size = sum(math.prod(variables[name].shape) * item_sizes[name] for name in variables)
        check_memory(size, "this sparse matrix")
        return screen_array(_read_sparse(path), options)
    name = choose(variables, options.var)
    check_array(variables[name].shape, item_sizes[name])
    with np.load(path, allow_pickle=False) as arrays:
        dataset = as_dataset(bands_last(arrays[name], options.band_axis))
        dataset = with_wavelengths(dataset, variables, arrays.__getitem__, options.transpose)
    return screen_array(dataset, options)


def _read_sparse(path: Path) -> Dataset:
    from scipy.sparse import load_npz

    matrix = load_npz(path)
    check_indices(matrix)
    return as_dataset(matrix)
