"""TIFF and GeoTIFF cubes, with the ENVI header beside them if there is one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from qdca_core.errors import InputError
from qdca_core.installation import require
from qdca_core.io import envi
from qdca_core.io.cubes import bands_last, cube_dataset
from qdca_core.io.dataset import Dataset, as_dataset
from qdca_core.io.limits import check_array, describe_shape
from qdca_core.io.options import ReadOptions


def read(path: Path, options: ReadOptions) -> Dataset:
    with _strict_log(), tifffile.TiffFile(path) as file:
        image, axes = _load(file)
        no_data = file.pages.first.tags.valueof("GDAL_NODATA")
        marks_alpha = any(file.pages.first.extrasamples[-1:])
    if options.band_axis:
        image, axes = bands_last(image, options.band_axis), "YXS"
    elif axes == "QYX":  # an array that tifffile stored as it came, in either order
        raise InputError(
            f"this {describe_shape(image.shape)} array does not say which axis holds the bands; "
            "say --band-axis first or --band-axis last"
        )
    if image.ndim == 2:
        return as_dataset(image if no_data is None else np.ma.masked_equal(image, float(no_data)))
    if image.ndim != 3 or not {"Y", "X"} <= set(axes):
        raise InputError(
            f"expected lines, samples and bands, got {describe_shape(image.shape)} (axes {axes})"
        )
    cube = np.moveaxis(image, (axes.index("Y"), axes.index("X")), (0, 1))
    details: dict[str, Any] = {} if no_data is None else {"no_data": float(no_data)}
    if header_path := envi.find_header(path):
        header = envi.read_header(header_path)
        if envi.describes_tiff(header):
            details |= envi.band_details(header, cube.shape[2])
    if not (marks_alpha and _is_mask(cube[:, :, -1])):
        return cube_dataset(cube, **details)
    good = details.pop("good_bands", True) & (np.arange(cube.shape[2]) < cube.shape[2] - 1)
    return cube_dataset(cube, good_bands=good, **details).without(cube[:, :, -1].ravel() == 0)


def _is_mask(band: Any) -> bool:
    """Writers also call a fourth band of measurements alpha."""
    return bool(((band == 0) | (band == band.max())).all())


@contextmanager
def _strict_log() -> Iterator[None]:
    """tifffile logs damage as an error and goes on with the pages that it has: stop instead."""
    damage = []

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            damage.append(record.getMessage())
        return False

    tifffile.logger().addFilter(note)
    try:
        yield
    finally:
        tifffile.logger().removeFilter(note)
    if damage:
        raise tifffile.TiffFileError(damage[0])


def _load(file: tifffile.TiffFile) -> tuple[Any, str]:
    if not file.series:
        raise tifffile.TiffFileError("no image")
    first = file.series[0]
    # Bands that were appended one at a time are each a series of their own.
    images = [series for series in file.series if series.shape == first.shape]
    if len(images) > 1:
        check_array((len(images), *first.shape), first.dtype.itemsize)
        return np.stack([_decode(series) for series in images]), f"I{first.axes}"
    if first.dataoffset is not None:
        dtype = first.dtype.newbyteorder(file.byteorder)
        mapped = np.memmap(file.filehandle.path, dtype, "r", first.dataoffset, first.shape)
        return _squeezed(mapped, first.axes)
    check_array(first.shape, first.dtype.itemsize)
    return _squeezed(_decode(first), first.axes)


def _squeezed(image: Any, axes: str) -> tuple[Any, str]:
    spare = tuple(i for i, axis in enumerate(axes) if image.shape[i] == 1 and axis not in "YX")
    return image.squeeze(spare), "".join(axis for i, axis in enumerate(axes) if i not in spare)


def _decode(series: tifffile.TiffPageSeries) -> Any:
    try:
        return series.asarray()
    except (ValueError, ImportError, NotImplementedError) as error:
        if "imagecodecs" in str(error) or isinstance(error, ImportError):
            require("imagecodecs", "This TIFF file's compression")
        raise
