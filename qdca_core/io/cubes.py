"""From an image cube to a matrix of pixels, without its bad bands and with its no-data mask."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.axes import spread
from qdca_core.io.dataset import Dataset, as_dataset, check_real
from qdca_core.io.limits import check_array, describe_shape
from qdca_core.io.options import BandAxis, ReadOptions
from qdca_core.io.selection import Lines, Mask, choose_columns, select

_BLOCK_VALUES = 1 << 22
_QUALITY_BAND = re.compile(r"(?<![a-z])(?:qa|quality|f?mask|scl|msk)(?![a-z])", re.IGNORECASE)
_SAMPLED_SIDE = 32


def cube_dataset(
    cube: NDArray[Any],
    options: ReadOptions,
    *,
    no_data: float | None = None,
    masked: Mask | None = None,
    good_bands: Mask | None = None,
    band_labels: Sequence[str] | None = None,
    wavelength_unit: str | None = None,
    noun: str = "pixel",
) -> Dataset:
    """`cube` is lines x samples x bands. It is copied only if no 2-D view of it exists."""
    check_real(cube.dtype)
    bands = Lines.of("band", band_labels, cube.shape[2])
    notes = [] if good_bands is None else bands.leave_out(~good_bands, "marked as bad in the file")
    if not bands.kept.any():
        raise InputError("every band is marked as bad")
    if band_labels and not options.columns:
        flags = [i for i, name in enumerate(band_labels) if _QUALITY_BAND.search(name)]
        notes += bands.leave_out(
            flags if 2 * len(flags) < len(band_labels) else [], "quality flags"
        )
    notes += choose_columns(bands, options)
    if no_data is None and (no_data := undeclared_fill(cube, bands.kept)) is not None:
        notes.append(f"Took {no_data:g} for no data, since whole {noun}s hold nothing else.")
    masked = np.zeros(cube.shape[:2], bool) if masked is None else masked
    gaps, lacking = _count_gaps(cube, bands.kept, no_data, masked)
    notes += _leave_out_empty(bands, lacking, gaps, keep_sparse=options.columns == ("all",))
    if lacking[~bands.kept].any():
        gaps, _ = _count_gaps(cube, bands.kept, no_data, masked)
    if gaps.any():
        partly = np.count_nonzero((gaps > 0) & (gaps < bands.kept.sum()))
        notes.append(
            f"Left out {np.count_nonzero(gaps):,} of {gaps.size:,} {noun}s: masked, or without data"
            + (f" ({partly:,} in some bands only)." if partly else ".")
        )
    kept = np.flatnonzero(bands.kept)
    dataset = replace(
        as_dataset(_select_bands(cube, kept)),
        column_labels=band_labels and [band_labels[band] for band in kept.tolist()],
        bands=None if bands.kept.all() else kept,
        wavelength_unit=wavelength_unit,
        notes=tuple(notes),
    )
    return select(dataset.without(gaps.ravel() > 0), ReadOptions(drop_rows=options.drop_rows))


def undeclared_fill(cube: NDArray[Any], good: Mask | slice = slice(None)) -> float | None:
    """A value that no sensor reads, such as -9999 or 65535, if a pixel has it in every band."""
    grid = np.ix_(*(spread(side, _SAMPLED_SIDE) for side in cube.shape[:2]))
    pixels = np.array(cube[grid][:, :, good], float)
    flat = pixels[(pixels == pixels[:, :, :1]).all(axis=2)][:, 0]
    fills = flat[(flat <= -999) | np.isin(flat, (2**15 - 1, 2**16 - 1)) | (flat > 1e30)]
    return float(fills[0]) if len(fills) and pixels.shape[2] > 1 else None


def bands_last(array: NDArray[Any], band_axis: BandAxis | None) -> NDArray[Any]:
    """A view of a cube whose file does not say which axis holds the bands."""
    if band_axis and array.ndim != 3:
        raise InputError(f"--band-axis needs a cube, and this is {describe_shape(array.shape)}")
    return array.transpose(1, 2, 0) if band_axis == "first" else array


def _line_blocks(cube: NDArray[Any]) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES // cube[0].size)
    return (slice(start, start + step) for start in range(0, len(cube), step))


def _count_gaps(
    cube: NDArray[Any], good: Mask, no_data: float | None, masked: Mask
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """How many good bands each pixel lacks, and how many pixels with any data each band lacks."""
    gaps, lacking = np.zeros(cube.shape[:2], np.int32), np.zeros(len(good), np.int64)
    gaps[masked] = good.sum()
    for lines in _line_blocks(cube) if no_data is not None or cube.dtype.kind == "f" else ():
        absent = absent_values(cube[lines], good, no_data)
        if absent.any():
            gaps[lines] = np.maximum(gaps[lines], absent.sum(axis=2))
            lacking += absent[gaps[lines] < good.sum()].sum(axis=0)
    return gaps, lacking


def _leave_out_empty(
    bands: Lines, lacking: NDArray[np.int64], gaps: NDArray[np.int32], keep_sparse: bool
) -> list[str]:
    """A band that is mostly empty would cost most of the pixels."""
    with_data = np.count_nonzero(gaps < bands.kept.sum())
    if not with_data:
        raise InputError("every pixel is masked or holds the no-data value")
    notes = bands.leave_out(lacking == with_data, "no data in any pixel")
    sparse = bands.kept & (2 * lacking > with_data)
    if keep_sparse or not sparse.any():
        return notes
    if 2 * sparse.sum() <= bands.kept.sum():
        return notes + bands.leave_out(sparse, "no data in most pixels")
    indices = np.flatnonzero(sparse).tolist()
    raise InputError(
        f"{bands.named(indices)} have no data in most pixels; leave those bands out with "
        f"--drop-columns {bands.as_argument(indices)} or those pixels with --columns all"
    )


def absent_values(block: NDArray[Any], good: Mask, no_data: float | None) -> Any:
    absent = np.isnan(block)
    if no_data == 0:
        # Zero is also a reading in a dark band, so it marks only pixels that have nothing else.
        absent |= ((block == 0) | absent | ~good).all(axis=-1, keepdims=True)
    elif no_data is not None and block.dtype.kind == "f" and abs(no_data) > 1e38:
        # Headers print the largest float with too few digits to match it exactly.
        absent |= np.abs(block) > 1e38
    elif no_data is not None:
        absent |= block == float(no_data)  # a Python float is compared in the block's precision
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
