"""ENVI images and spectral libraries.

The header is read here as GDAL reads it, since `spectral` refuses Latin-1, insists on optional
fields, and takes an interleave that it does not know for band-sequential.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io.cubes import cube_dataset
from qdca_core.io.dataset import Dataset, Georeference
from qdca_core.io.limits import check_complete, describe_shape
from qdca_core.io.options import ReadOptions
from qdca_core.io.selection import select

Header = dict[str, str]
"""The text after each equals sign, under the field's name in lower case and with spaces."""

_AXES = ("lines", "samples", "bands")
_STORED_AXES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
_TIFF_SUFFIXES = (".tif", ".tiff")
_DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".sli", ".bil", ".bip", ".bsq", ".hyspex")
_TYPES = {"1": "u1", "2": "i2", "3": "i4", "4": "f4", "5": "f8", "6": "c8", "9": "c16"} | {
    "12": "u2",
    "13": "u4",
    "14": "i8",
    "15": "u8",
}
_PLACE_FIELDS = (
    "map info",
    "coordinate system string",
    "projection info",
    "geo points",
    "rpc info",
)
_FIELD = re.compile(r"^([^;=\n][^=\n]*)=[ \t]*(\s*\{[^}]*\}?|.*)", re.MULTILINE)
_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}  # bytes that are not UTF-8


def find_header(data: Path) -> Path | None:
    stems = (data.name, data.stem)
    return _first_file(data.with_name(stem + end) for stem in stems for end in (".hdr", ".HDR"))


def _first_file(candidates: Any) -> Path | None:
    return next(filter(Path.is_file, candidates), None)


def read_header(path: Path) -> Header:
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        if not file.readline(100).strip().startswith("ENVI"):
            raise InputError(f"{path.name} is not text that starts with 'ENVI'")
        header = normalised(dict(_FIELD.findall(file.read().translate(_LATIN_1))))
    if any(text.startswith("{") and not text.endswith("}") for text in header.values()):
        raise InputError(f"{path.name} is truncated: a '{{' is never closed")
    return header


def normalised(fields: Mapping[str, str]) -> Header:
    return {name.replace("_", " ").strip().lower(): text.strip() for name, text in fields.items()}


def entries(text: str) -> list[str]:
    """The items of a list such as "{400, 410}"."""
    lines = (line for line in text.strip("{}").splitlines() if not line.startswith(";"))
    return list(filter(None, map(str.strip, " ".join(lines).split(","))))


def describes_tiff(header: Header) -> bool:
    return "tif" in header.get("file type", "").lower()


def described_tiff(path: Path) -> Path | None:
    """The TIFF file that `path` is, or is the header of, if the header says that it is one."""
    header = read_header(find_header(path) or path)
    if not describes_tiff(header):
        return None
    return _find_data(path, header) if path.suffix.lower() == ".hdr" else path


def read(path: Path, options: ReadOptions) -> Dataset:
    header_path = find_header(path) or path
    header = read_header(header_path)
    data = _find_data(path, header) if path.suffix.lower() == ".hdr" else path
    cube = _map_cube(data, header)
    if "spectral library" not in header.get("file type", "").lower():
        place = {field: header[field] for field in _PLACE_FIELDS if field in header}
        image = cube_dataset(cube, options, **band_details(header, cube.shape[2]))
        return replace(image, georeference=Georeference(envi_fields=place) if place else None)
    # A library has one spectrum a line, with the wavelengths along the samples.
    details, whole = band_details(header, cube.shape[1]), replace(options, drop_rows=())
    spectra = cube_dataset(cube.transpose(0, 2, 1), whole, noun="row", **details)
    library = replace(
        spectra, image_shape=None, row_labels=_listed(header, "spectra names", len(cube))
    )
    return select(library, replace(options, columns=(), drop_columns=()))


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
    value = header.get(field, default).lower()
    if value not in choices:
        found = repr(value) if field in header else "missing"
        raise InputError(f"the header's {field!r} is {found}; expected one of {', '.join(choices)}")
    return choices[value]


def _map_cube(data: Path, header: Header) -> Any:
    for field in ("major frame offsets", "minor frame offsets", "file compression"):
        if any(map(float, entries(header.get(field, "")))):
            raise InputError(f"the header's {field!r} is not supported; save the image without it")
    shape = [_whole_number(header, axis) for axis in _AXES]
    if 0 in shape:
        raise InputError(f"the image is empty: its size is {describe_shape(shape)}")
    order = _one_of(header, "byte order", {"0": "<", "1": ">"}, default="0")
    dtype = np.dtype(_one_of(header, "data type", _TYPES)).newbyteorder(order)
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
    listed = entries(header.get(field, ""))
    return listed if len(listed) == count else None


def band_details(header: Header, bands: int) -> dict[str, Any]:
    """What the header adds to the pixels, as arguments for `cube_dataset`."""
    details: dict[str, Any] = {"band_labels": _listed(header, "band names", bands)}
    if wavelengths := _listed(header, "wavelength", bands):
        unit = header.get("wavelength units", "").strip("{ }")
        details["band_labels"] = wavelengths
        details["wavelength_unit"] = "" if unit.lower() == "unknown" else unit
    if no_data := entries(header.get("data ignore value", "")):
        details["no_data"] = float(no_data[0])
    if "bbl" in header:
        flags = _listed(header, "bbl", bands)
        if flags is None:
            raise InputError(f"the header's bad-band list does not have {bands} entries")
        details["good_bands"] = np.array(flags, float) != 0
    return details
