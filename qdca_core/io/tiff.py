"""TIFF and GeoTIFF.

GDAL, through rasterio, decodes the pixels and reads the masks, the bands' metadata and the place
on the ground. tifffile adds what GDAL lacks: which pages make one stack, and where uncompressed
pixels lie, so that they can be mapped and need no copy.
"""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import tifffile
from rasterio.enums import MaskFlags

from qdca_core.errors import InputError
from qdca_core.io import envi
from qdca_core.io.cubes import absent_values, bands_last, cube_dataset
from qdca_core.io.dataset import Dataset, Georeference, as_dataset
from qdca_core.io.limits import check_array, describe_shape
from qdca_core.io.options import ReadOptions
from qdca_core.io.selection import Mask, select

_CACHE_MEGABYTES = 64  # GDAL would otherwise keep a second copy of the image
_DESCRIBED_WAVELENGTH = re.compile(r"(?:.*\()?([\d.]+) ?(nm|nanometers|[uµ]m|micrometers)\)?", re.I)


def read(path: Path, options: ReadOptions) -> Dataset:
    with (
        _strict_log(),
        tifffile.TiffFile(path) as file,
        rasterio.Env(GDAL_CACHEMAX=_CACHE_MEGABYTES << 20),
    ):
        image, axes = _load(file)
        marks_alpha = any(file.pages.first.extrasamples[-1:])
        with _open(str(path.resolve())) as raster:
            has_mask = raster.mask_flag_enums[0] == [MaskFlags.per_dataset]
            masked = raster.read_masks(1) == 0 if has_mask else None
            header, no_data, place = _band_fields(raster), raster.nodata, _georeference(raster)
            has_offset = any(raster.offsets) or len(set(raster.scales)) > 1
    image, axes = (
        (bands_last(image, options.band_axis), "YXS") if options.band_axis else (image, axes)
    )
    if image.ndim == 2:
        return replace(select(_matrix(image, no_data, masked), options), file_format="TIFF")
    cube = _lines_first(image, axes)
    if (beside := envi.find_header(path)) and envi.describes_tiff(
        fields := envi.read_header(beside)
    ):
        header |= fields
    details = {"no_data": no_data} | envi.band_details(header, cube.shape[2])
    if marks_alpha and _is_mask(cube[:, :, -1]):
        masked = (cube[:, :, -1] == 0) | (False if masked is None else masked)
        cube = cube[:, :, :-1]
        details |= {key: held[:-1] for key, held in details.items() if np.ndim(held) == 1}
    dataset = cube_dataset(cube, options, masked=masked, **details)
    if has_offset:
        dataset = dataset.noting("Used the values as stored, without the file's gains and offsets.")
    return replace(dataset, georeference=place, file_format="TIFF")


def _lines_first(image: Any, axes: str) -> Any:
    if axes == "QYX":  # an array that tifffile stored as it came, in either order
        raise InputError(
            f"this {describe_shape(image.shape)} array does not say which axis holds the bands; "
            "say --band-axis first or --band-axis last"
        )
    if image.ndim != 3 or not {"Y", "X"} <= set(axes):
        raise InputError(
            f"expected lines, samples and bands, got {describe_shape(image.shape)} (axes {axes})"
        )
    return np.moveaxis(image, (axes.index("Y"), axes.index("X")), (0, 1))


def _matrix(image: Any, no_data: float | None, masked: Mask | None) -> Dataset:
    if no_data is None and masked is None:
        return as_dataset(image)
    absent = absent_values(image[:, :, None], np.ones(1, bool), no_data)[:, :, 0]
    return as_dataset(np.ma.array(image, mask=absent | (False if masked is None else masked)))


def _is_mask(band: Any) -> bool:
    """Writers also call a fourth band of measurements alpha."""
    return bool(((band == 0) | (band == band.max())).all())


def _open(name: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # that it is not georeferenced
        return rasterio.open(name, driver="GTiff")


def _georeference(raster: Any) -> Georeference | None:
    points, points_crs = raster.gcps
    crs = raster.crs or points_crs
    place = Georeference(
        crs.to_wkt() if crs else None,
        None if raster.transform.is_identity else tuple(raster.transform)[:6],
        tuple((point.row, point.col, point.x, point.y, point.z or 0) for point in points),
    )
    return None if place == Georeference() else place


def _band_fields(raster: Any) -> envi.Header:
    """The metadata under the names of an ENVI header, from wherever GDAL's drivers leave it."""
    whole = envi.normalised(raster.tags() | raster.tags(ns="ENVI"))
    fields = {name: whole[name] for name in whole if name in ("wavelength", "wavelength units")}
    if len(envi.entries(whole.get("bbl", ""))) == raster.count:
        fields["bbl"] = whole["bbl"]
    bands = []
    for index, description in enumerate(raster.descriptions, 1):
        band = {"band names": (description or "").replace(",", ";")}
        if match := _DESCRIBED_WAVELENGTH.fullmatch(description or ""):
            band |= {"wavelength": match[1], "wavelength units": match[2]}
        if centre := raster.tags(index, ns="IMAGERY").get("CENTRAL_WAVELENGTH_UM"):
            band = {"wavelength": centre, "wavelength units": "Micrometers"} | band
        bands.append(band | envi.normalised(raster.tags(index)))
    for name in ("band names", "wavelength"):
        if all(band.get(name) for band in bands):
            fields[name] = ",".join(band[name] for band in bands)
    if any("bbl" in band for band in bands):
        fields["bbl"] = ",".join(band.get("bbl", "1") for band in bands)
    if unit := bands[0].get("wavelength units"):
        fields["wavelength units"] = unit
    return fields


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
    stack = [s for s in file.series if s.shape == first.shape and not s.keyframe.is_mask]
    shape, axes = (len(stack), *first.shape), f"I{first.axes}"
    if len(stack) == 1 and first.dataoffset is not None:
        dtype = first.dtype.newbyteorder(file.byteorder)
        image = np.memmap(file.filehandle.path, dtype, "r", first.dataoffset, shape)
    else:
        check_array(shape, first.dtype.itemsize)
        image = _decode(file, [page for series in stack for page in series]).reshape(shape)
    used = [i for i, axis in enumerate(axes) if shape[i] > 1 or axis in "YX"]
    return image.reshape([shape[i] for i in used]), "".join(axes[i] for i in used)


def _decode(file: tifffile.TiffFile, pages: list[Any]) -> Any:
    """The pages one after another, each with its axes in the file's order."""
    path, decoded = Path(file.filehandle.path).resolve(), None
    for i, page in enumerate(pages):
        with _open(f"GTIFF_DIR:off:{page.offset}:{path}" if i else str(path)) as raster:
            planes, lines, samples = raster.count, raster.height, raster.width
            by_pixel = page.keyframe.axes.endswith("S")
            if decoded is None:
                shape = (lines, samples, planes) if by_pixel else (planes, lines, samples)
                decoded = np.empty((len(pages), *shape), raster.dtypes[0])
            raster.read(out=decoded[i].transpose(2, 0, 1) if by_pixel else decoded[i])
    return decoded
