"""ENVI images and spectral libraries.

`spectral` parses the header. The data are mapped here, because its own reader insists on optional
fields, and takes an interleave that it does not know for band-sequential.
"""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io.cubes import cube_dataset
from qdca_core.io.dataset import Dataset
from qdca_core.io.limits import check_complete, describe_shape
from qdca_core.io.options import ReadOptions

Header = dict[str, Any]

_AXES = ("lines", "samples", "bands")
_STORED_AXES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
_TIFF_SUFFIXES = (".tif", ".tiff")
_DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".sli", ".bil", ".bip", ".bsq", ".hyspex")


def find_header(data: Path) -> Path | None:
    stems = (data.name, data.stem)
    return _first_file(data.with_name(stem + end) for stem in stems for end in (".hdr", ".HDR"))


def _first_file(candidates: Any) -> Path | None:
    return next(filter(Path.is_file, candidates), None)


def read_header(path: Path) -> Header:
    from spectral.io import envi

    with warnings.catch_warnings(action="ignore"):  # about field names in capitals
        try:
            header: Header = envi.read_envi_header(str(path))
        except envi.FileNotAnEnviHeader:
            raise InputError(f"{path.name} is not UTF-8 text that starts with 'ENVI'") from None
        except envi.EnviHeaderParsingError:
            raise InputError(f"{path.name} is truncated: a '{{' is never closed") from None
    return header


def describes_tiff(header: Header) -> bool:
    return "tif" in str(header.get("file type", "")).lower()


def read(path: Path, options: ReadOptions) -> Dataset:
    header_path = find_header(path) or path
    header = read_header(header_path)
    data = _find_data(path, header) if path.suffix.lower() == ".hdr" else path
    if describes_tiff(header):
        from qdca_core.io.tiff import read as read_tiff

        return read_tiff(data, options)
    cube = _map_cube(data, header)
    if "spectral library" not in str(header.get("file type", "")).lower():
        return cube_dataset(cube, **band_details(header, cube.shape[2]))
    # A library has one spectrum a line, with the wavelengths along the samples.
    spectra = cube_dataset(cube.transpose(0, 2, 1), **band_details(header, cube.shape[1]))
    names = _listed(header, "spectra names", len(cube))
    return replace(spectra, image_shape=None, row_labels=names)


def _find_data(path: Path, header: Header) -> Path:
    suffixes = ("", *_TIFF_SUFFIXES) if describes_tiff(header) else _DATA_SUFFIXES
    spellings = (spelling for suffix in suffixes for spelling in (suffix, suffix.upper()))
    data = _first_file(path.with_name(path.stem + spelling) for spelling in spellings)
    if data is None:
        raise InputError("no data file beside this header; name the data file instead")
    return data


def _whole_number(header: Header, field: str, default: int | None = None) -> int:
    text = str(header.get(field, default))
    if not text.isdecimal():
        found = repr(text) if field in header else "missing"
        raise InputError(f"the header's {field!r} should be a whole number, and is {found}")
    return int(text)


def _one_of(header: Header, field: str, choices: dict[str, Any], default: str = "") -> Any:
    value = str(header.get(field, default)).lower()
    if value not in choices:
        found = repr(value) if field in header else "missing"
        raise InputError(f"the header's {field!r} is {found}; expected one of {', '.join(choices)}")
    return choices[value]


def _map_cube(data: Path, header: Header) -> Any:
    from spectral.io.envi import envi_to_dtype

    for field in ("major frame offsets", "minor frame offsets", "file compression"):
        if any(float(value) for value in np.atleast_1d(header.get(field, 0))):
            raise InputError(f"the header's {field!r} is not supported; save the image without it")
    shape = [_whole_number(header, axis) for axis in _AXES]
    if 0 in shape:
        raise InputError(f"the image is empty: its size is {describe_shape(shape)}")
    order = _one_of(header, "byte order", {"0": "<", "1": ">"}, default="0")
    dtype = np.dtype(_one_of(header, "data type", envi_to_dtype)).newbyteorder(order)
    axes = _one_of(header, "interleave", _STORED_AXES, default="bsq" if shape[2] == 1 else "")
    offset = _whole_number(header, "header offset", default=0)
    stored = data.stat().st_size - offset
    check_complete(shape, dtype.itemsize, stored)
    # Some instruments pad the file. A whole band or line more means that the header is another's.
    expected = math.prod(shape) * dtype.itemsize
    if stored - expected >= max(expected // max(shape), min(expected, 4096)):
        raise InputError(
            f"the header does not match {data.name}: {describe_shape(shape)} values of "
            f"{dtype.name} take {expected:,} bytes, and it has {stored:,}"
        )
    mapped = np.memmap(data, dtype, "r", offset, tuple(shape[axis] for axis in axes))
    return mapped.transpose(np.argsort(axes))


def _listed(header: Header, field: str, count: int) -> list[str] | None:
    """One entry a band or spectrum. Names can hold commas, so a miscount is no fault."""
    entries = [entry for entry in np.atleast_1d(header.get(field, [])).tolist() if entry]
    return entries if len(entries) == count else None


def band_details(header: Header, bands: int) -> dict[str, Any]:
    """What the header adds to the pixels, as arguments for `cube_dataset`."""
    details: dict[str, Any] = {"band_labels": _listed(header, "band names", bands)}
    if wavelengths := _listed(header, "wavelength", bands):
        unit = str(header.get("wavelength units", ""))
        details["band_labels"] = wavelengths
        details["wavelength_unit"] = "" if unit.lower() == "unknown" else unit
    if header.get("data ignore value"):
        details["no_data"] = float(np.atleast_1d(header["data ignore value"])[0])
    if "bbl" in header:
        flags = _listed(header, "bbl", bands)
        if flags is None:
            raise InputError(f"the header's bad-band list does not have {bands} entries")
        details["good_bands"] = np.array(flags, float) != 0
    return details
