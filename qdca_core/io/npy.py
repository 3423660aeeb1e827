"""NumPy's .npy files, memory-mapped and never unpickled."""

from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from qdca_core.errors import InputError
from qdca_core.io.cubes import bands_last
from qdca_core.io.dataset import Dataset, as_dataset
from qdca_core.io.limits import check_complete
from qdca_core.io.options import ReadOptions
from qdca_core.io.screening import screen_array


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    major, _ = npy.read_magic(file)
    shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    return shape, dtype


def read(path: Path, options: ReadOptions) -> Dataset:
    with path.open("rb") as file:
        shape, dtype = read_header(file)
        stored = path.stat().st_size - file.tell()
    if dtype.hasobject:
        raise InputError(
            "it holds pickled Python objects, which are never loaded; save an array of numbers"
        )
    check_complete(shape, dtype.itemsize, stored)
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    return screen_array(as_dataset(bands_last(array, options.band_axis)), options)
