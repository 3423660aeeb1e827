"""Writing a result or its picture, whole or not at all."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qdca_core.errors import InputError
from qdca_core.installation import versions
from qdca_core.io import Dataset, csv_text, exporting, write_atomically
from qdca_core.io.reading import user_path
from qdca_core.io.writing import finished_files, staged_folder
from qdca_core.ir import Array
from qdca_core.results.factorization import Factorization
from qdca_core.results.unmixing import Unmixing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "qdca-result", 2
APPLIED_FORMAT, APPLIED_VERSION = "qdca-unmixing", 1
MOST_CSV_VALUES = 2_000_000  # past this only the .npy file is written; no spreadsheet opens more
MANIFEST, DESCRIPTION = "run.json", "dataset.json"

_MARKERS = 20
_CHUNK = 1 << 16  # bytes
_VERSION_1_FILES = ("anchors.csv", "basis.csv", "weights.csv", "basis.npy", "weights.npy")
_FILES = (
    *(MANIFEST, DESCRIPTION, *_VERSION_1_FILES, "residuals.npy", "unexplained.npy", "angles.npy"),
    *(f"{table}.csv" for table in ("unexplained", "markers", "proportions")),
    *(f"endmembers.{ending}" for ending in ("csv", "npy", "sli", "hdr")),
    *(f"fractions.{ending}" for ending in ("csv", "npy", "tif", "img", "hdr")),
)
_PICTURES = (".png", ".svg", ".pdf")


def check_folder(folder: str | PathLike[str], *, overwrite: bool) -> None:
    """Raise unless a result may be written there. Call it before the run, to waste no work."""
    path = user_path(folder)
    _check_writable(path)
    if not overwrite and (taken := finished_files(path, _FILES)):
        raise InputError(
            f"{path} already holds {', '.join(taken[:4])}; choose another folder, or ask to "
            "replace its files with --overwrite (overwrite=True in Python)"
        )


def save_result(result: Factorization, folder: str | PathLike[str], *, overwrite: bool) -> None:
    """Write every file aside, then move them into `folder`."""
    dataset = result.dataset
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **result.summary(),
        "max_shots": result.settings.max_shots,
        **result.settings.options,
        "singular_values": result.rank_choice and result.rank_choice.singular_values.tolist(),
        "weight_totals": result.weight_totals.tolist(),
        "packages": result.settings.packages,
        "source": dict(dataset.source),
        "versions": versions(*result.settings.packages),
    }
    del manifest["unexplained"]  # it has files of its own
    with _folder(user_path(folder), manifest, overwrite) as path:
        _write_unmixing(result.unmixing(), path)
        for name in ("basis", "weights", "angles", "unexplained"):
            if (array := getattr(result, name)) is not None:
                _write_array(path / f"{name}.npy", array)
        _write_tables(result, path)
        (path / DESCRIPTION).write_text(json.dumps(_description(dataset)), encoding="utf-8")


def save_unmixing(unmixing: Unmixing, folder: str | PathLike[str], *, overwrite: bool) -> None:
    """As `save_result`, for fractions on given endmembers."""
    manifest = {"format": APPLIED_FORMAT, "version": APPLIED_VERSION, **unmixing.summary()}
    manifest |= {"source": dict(unmixing.dataset.source), "versions": versions()}
    with _folder(user_path(folder), manifest, overwrite) as path:
        _write_unmixing(unmixing, path)


@contextmanager
def _folder(folder: Path, manifest: Mapping[str, object], overwrite: bool) -> Iterator[Path]:
    path = folder.resolve()
    check_folder(path, overwrite=overwrite)
    with staged_folder(path, replaces=_earlier_files(path), manifest=MANIFEST) as staging:
        yield staging
        files = sorted(file.name for file in staging.iterdir())
        text = json.dumps({**manifest, "files": files}, indent=2)
        (staging / MANIFEST).write_text(text + "\n", encoding="utf-8")
        check_folder(path, overwrite=overwrite)  # another run may have finished meanwhile


def _earlier_files(folder: Path) -> list[str]:
    """What an earlier run wrote there. A file of the user's with such a name is not among them."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        listed = json.loads((folder / MANIFEST).read_bytes()).get("files", _VERSION_1_FILES)
        return [name for name in _FILES if name in listed]
    return []


def _write_array(path: Path, array: Array) -> None:
    """As `np.save`, with holes in the file for the long runs of zeros that sparse data leave."""
    array = np.ascontiguousarray(array)
    content = array.reshape(-1).view(np.uint8)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        for start in range(0, len(content), _CHUNK):
            if (chunk := content[start : start + _CHUNK]).any():
                file.write(chunk.data)
            else:
                file.seek(len(chunk), os.SEEK_CUR)
        file.truncate()


def _description(dataset: Dataset) -> dict[str, object]:
    """Everything about the data but their values."""
    plain = ("image_shape", "image_order", "wavelength_unit", "file_format")
    return {
        **{name: getattr(dataset, name) for name in plain},
        "georeference": dataset.georeference and asdict(dataset.georeference),
        "bands": None if dataset.bands is None else dataset.bands.tolist(),
        "column_labels": dataset.column_labels and list(dataset.column_labels),
        "row_labels": dataset.row_labels and list(dataset.row_labels),
        "rows_left_out": [] if dataset.usable is None else np.flatnonzero(~dataset.usable).tolist(),
    }


def _write_unmixing(unmixing: Unmixing, folder: Path) -> None:
    dataset, names = unmixing.dataset, list(unmixing.names)
    _write_array(folder / "endmembers.npy", unmixing.endmembers)
    _write_array(folder / "fractions.npy", unmixing.fractions)
    keys = {"endmember": names}
    _write_table(folder / "endmembers.csv", keys, _column_names(dataset), unmixing.endmembers)
    per_row = unmixing.fractions
    if unmixing.residuals is not None:
        _write_array(folder / "residuals.npy", unmixing.residuals)
        per_row, names = np.c_[per_row, unmixing.residuals], [*names, "residual"]
        if dataset.usable is not None:
            per_row[~dataset.usable] = np.nan
    _write_rows(folder / "fractions.csv", dataset, range(len(per_row)), names, per_row)
    if dataset.image_shape is None:
        return
    exporting.write_envi_library(folder / "endmembers.sli", unmixing.library)
    if dataset.file_format == "ENVI":
        exporting.write_envi_image(folder / "fractions.img", dataset.image(per_row), names, dataset)
    else:
        exporting.write_geotiff(folder / "fractions.tif", dataset.image(per_row), names, dataset)


def _write_tables(result: Factorization, folder: Path) -> None:
    dataset, anchors = result.dataset, result.anchors.tolist()
    rank, columns = len(anchors), _column_names(dataset)
    headings = [f"anchor {k}" for k in range(rank)]
    _write_rows(folder / "anchors.csv", dataset, anchors, ["anchor"], np.c_[:rank])
    _write_table(folder / "basis.csv", _row_keys(dataset, anchors), columns, result.basis)
    _write_rows(
        folder / "weights.csv", dataset, range(len(result.weights)), headings, result.weights
    )
    if result.unexplained is not None:
        rows = result.unexplained.tolist()
        errors = result.residuals[rows, None]
        _write_table(
            folder / "unexplained.csv", _row_keys(dataset, rows), ["residual"], errors, None
        )
    if dataset.image_shape is not None:
        return
    if result.basis.size <= MOST_CSV_VALUES:
        keys: dict[str, Any] = {"column": columns}
        _write_table(
            folder / "proportions.csv", keys, result.library.row_labels or (), result.proportions.T
        )
    markers = result.markers(min(_MARKERS, int(np.isfinite(result.angles[:, 0]).sum())))
    owners, rows = np.arange(rank).repeat(markers.shape[1]), markers.ravel().tolist()
    keys = {"anchor": owners.tolist(), **_row_keys(dataset, rows)}
    _write_table(folder / "markers.csv", keys, ["degrees"], result.angles[rows, owners, None])


def _column_names(dataset: Dataset) -> Sequence[object]:
    numbers = range(dataset.values.shape[1]) if dataset.bands is None else dataset.bands.tolist()
    return dataset.column_labels or numbers


def _row_keys(dataset: Dataset, rows: Sequence[int]) -> dict[str, Sequence[object]]:
    """The rows' indices, and the user's own names for them."""
    if dataset.image_shape is not None:
        indices = np.asarray(rows, np.intp)
        lines, samples = np.unravel_index(indices, dataset.image_shape, order=dataset.image_order)
        return {"row": rows, "line": lines.tolist(), "sample": samples.tolist()}
    if dataset.row_labels is not None:
        return {"row": rows, "label": [dataset.row_labels[row] for row in rows]}
    return {"row": rows}


def _write_rows(
    path: Path, dataset: Dataset, rows: Sequence[int], headings: Iterable[object], values: Array
) -> None:
    if values.size <= MOST_CSV_VALUES:
        _write_table(path, _row_keys(dataset, rows), headings, values)


def _write_table(
    path: Path,
    keys: Mapping[str, Sequence[object]],
    headings: Iterable[object],
    values: Array,
    most: int | None = MOST_CSV_VALUES,
) -> None:
    """One line per row of `values`, after its `keys`. Past `most` values, nothing is written."""
    if most is not None and values.size > most:
        return
    texts = (
        [csv_text(k) for k in key] if key and isinstance(key[0], str) else key
        for key in keys.values()
    )
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*keys, *map(_heading, headings)])
        writer.writerows([*key, *row] for *key, row in zip(*texts, values.tolist(), strict=True))


def _heading(name: object) -> str:
    """A negative wavenumber is a number, not a formula."""
    text = str(name)
    return text if re.fullmatch(r"-\d+(\.\d+)?", text) else csv_text(text)


def check_picture(file: Path, *, overwrite: bool) -> None:
    """Raise unless a picture may be written there."""
    file = user_path(file)
    if file.suffix.lower() not in _PICTURES:
        raise InputError(f"the picture {file} must end in one of {', '.join(_PICTURES)}")
    _check_writable(file.parent)
    if file.is_dir() or (file.exists() and not overwrite):
        raise InputError(f"{file} exists; choose another name, or replace it with --overwrite")


def save_picture(figure: "Figure", file: Path, *, overwrite: bool) -> None:
    """Write `figure` to `file`, in the format that its ending names."""
    picture = BytesIO()
    figure.savefig(picture, format=file.suffix[1:].lower())
    check_picture(file, overwrite=overwrite)
    write_atomically(user_path(file), picture.getvalue())


def _check_writable(folder: Path) -> None:
    nearest = next(p for p in (folder, *folder.absolute().parents) if p.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is read-only")
