"""Writing rasters that keep their place on the ground, and spectral libraries."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.io.dataset import Dataset, Georeference


def write_geotiff(path: Path, maps: NDArray[Any], names: Sequence[str], like: Dataset) -> None:
    """(lines, samples, bands) `maps` as float32, with NaN for no data."""
    import rasterio
    from rasterio.control import GroundControlPoint

    place, (lines, samples, count) = like.georeference or Georeference(), maps.shape
    profile: dict[str, Any] = {"height": lines, "width": samples, "count": count, "crs": place.crs}
    if place.transform is not None:
        profile["transform"] = rasterio.Affine(*place.transform)
    elif place.control_points:
        profile["gcps"] = [GroundControlPoint(*point) for point in place.control_points]
    profile |= {"dtype": "float32", "nodata": np.nan, "interleave": "band"}
    # Built in memory, because GDAL does not raise when the last write to a full disk fails.
    with warnings.catch_warnings(), rasterio.MemoryFile() as memory:
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with memory.open(driver="GTiff", photometric="minisblack", **profile) as raster:
            for band, name in enumerate(names):
                raster.write(maps[:, :, band].astype(np.float32), band + 1)
                raster.set_band_description(band + 1, name)
        path.write_bytes(memory.getbuffer())


def write_envi_image(path: Path, maps: NDArray[Any], names: Sequence[str], like: Dataset) -> None:
    """As `write_geotiff`, with the header beside `path`."""
    place = like.georeference or Georeference()
    fields = {"band names": _listed(names), "data ignore value": "nan", **place.envi_fields}
    _write_envi(path, np.moveaxis(maps, 2, 0), "ENVI Standard", fields)


def write_envi_library(path: Path, library: Dataset) -> None:
    """The labelled rows of `library` as an ENVI spectral library, with the header beside `path`."""
    fields = {"spectra names": _listed(library.row_labels or ())}
    if (wavelengths := library.wavelengths) is not None:
        fields["wavelength units"] = _plain(library.wavelength_unit or "Unknown")
        fields["wavelength"] = _listed(wavelengths.tolist())
    _write_envi(path, library.values[None], "ENVI Spectral Library", fields)


def _write_envi(path: Path, bands: NDArray[Any], kind: str, more: Mapping[str, str]) -> None:
    count, lines, samples = bands.shape
    fields = {"samples": samples, "lines": lines, "bands": count, "header offset": 0}
    form = {"file type": kind, "data type": 4, "interleave": "bsq", "byte order": 0}
    header = "".join(f"{key} = {value}\n" for key, value in {**fields, **form, **more}.items())
    path.with_suffix(".hdr").write_text(f"ENVI\n{header}", encoding="utf-8")
    with path.open("wb") as file:
        for band in bands:
            file.write(band.astype("<f4").tobytes())


def _listed(items: Sequence[object]) -> str:
    return "{" + ", ".join(_plain(str(item)) for item in items) + "}"


def _plain(text: str) -> str:
    """A header has no escapes for what ends an item, a list or a line."""
    return re.sub(r"[\s,{}=]+", " ", text).strip()
