"""From an image cube to a matrix of pixels, without its bad bands and with its no-data mask."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset, as_dataset, check_real
from qdca_core.io.limits import check_array, describe_shape
from qdca_core.io.options import BandAxis

_BLOCK_VALUES = 1 << 22


def cube_dataset(
    cube: NDArray[Any],
    *,
    no_data: float | None = None,
    good_bands: NDArray[np.bool_] | None = None,
    band_labels: Sequence[str] | None = None,
    wavelength_unit: str | None = None,
) -> Dataset:
    """`cube` is lines x samples x bands. It is copied only if no 2-D view of it exists."""
    check_real(cube.dtype)
    good = np.ones(cube.shape[2], bool) if good_bands is None else good_bands
    if not good.any():
        raise InputError("every band is marked as bad")
    good, unusable = _find_gaps(cube, good, no_data)
    bands = np.flatnonzero(good)
    dataset = replace(
        as_dataset(_select_bands(cube, bands)),
        column_labels=None
        if band_labels is None
        else [band_labels[band] for band in bands.tolist()],
        bands=None if good.all() else bands,
        wavelength_unit=wavelength_unit,
    )
    return dataset.without(unusable.ravel())


def bands_last(array: NDArray[Any], band_axis: BandAxis | None) -> NDArray[Any]:
    """A view of a cube whose file does not say which axis holds the bands."""
    if band_axis and array.ndim != 3:
        raise InputError(f"--band-axis needs a cube, and this is {describe_shape(array.shape)}")
    return array.transpose(1, 2, 0) if band_axis == "first" else array


def _line_blocks(cube: NDArray[Any]) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES // cube[0].size)
    return (slice(start, start + step) for start in range(0, len(cube), step))


def _find_gaps(
    cube: NDArray[Any], good: NDArray[np.bool_], no_data: float | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The good bands that have data somewhere, and the pixels that lack data in any of them."""
    gaps = np.zeros(cube.shape[:2], np.int32)
    if no_data is None and cube.dtype.kind != "f":
        return good, gaps > 0
    empty = good.copy()
    for lines in _line_blocks(cube):
        absent = _absent(cube[lines], good, no_data)
        if absent.any():
            gaps[lines] = absent.sum(axis=2)
            empty &= absent.all(axis=(0, 1))
        else:
            empty[:] = False
    if (empty == good).all():
        raise InputError("every pixel holds the no-data value")
    return good & ~empty, gaps > empty.sum()


def _absent(block: NDArray[Any], good: NDArray[np.bool_], no_data: float | None) -> Any:
    absent = np.isnan(block)
    if no_data == 0:
        # Zero is also a reading in a dark band, so it marks only pixels that have nothing else.
        absent |= ((block == 0) | absent | ~good).all(axis=2, keepdims=True)
    elif no_data is not None:
        absent |= block == no_data
        if block.dtype.kind == "f" and abs(no_data) > 1e38:
            # Headers print the largest float with too few digits to match it exactly.
            absent |= np.abs(block) > 1e38
    return absent & good


def _select_bands(cube: NDArray[Any], bands: NDArray[np.intp]) -> NDArray[Any]:
    lines, samples, _ = cube.shape
    adjacent = bands[-1] - bands[0] == len(bands) - 1
    if adjacent and (lines == 1 or cube.strides[0] == samples * cube.strides[1]):
        return cube[:, :, bands[0] : bands[-1] + 1]
    shape = (lines, samples, len(bands))
    check_array(shape, cube.itemsize)
    pixels = np.empty(shape, cube.dtype.newbyteorder("="))
    for block in _line_blocks(cube):
        pixels[block] = cube[block] if len(bands) == cube.shape[2] else cube[block][:, :, bands]
    return pixels
