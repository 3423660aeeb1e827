"""Writing a result or its picture, whole or not at all."""

import csv
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qdca_core.errors import InputError
from qdca_core.installation import versions
from qdca_core.io import csv_text, write_atomically
from qdca_core.ir import Array
from qdca_core.results.factorization import Factorization

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "qdca-result", 1
MOST_CSV_WEIGHTS = 2_000_000  # past this only weights.npy is written; no spreadsheet opens more

MANIFEST = "run.json"
_FILES = (MANIFEST, "anchors.csv", "basis.csv", "weights.csv", "basis.npy", "weights.npy")
_PICTURES = (".png", ".svg", ".pdf")


def check_folder(folder: str | PathLike[str], *, overwrite: bool) -> None:
    """Raise unless a result may be written there. Call it before the run, to waste no work."""
    path = Path(folder)
    _check_writable(path)
    if not overwrite and (taken := [name for name in _FILES if (path / name).exists()]):
        raise InputError(
            f"{path} already holds {', '.join(taken)}; choose another folder, or ask to "
            "replace them with --overwrite (overwrite=True in Python)"
        )


def save_result(result: Factorization, folder: str | PathLike[str], *, overwrite: bool) -> None:
    """Write every file aside, then move them into `folder`."""
    path = Path(folder).resolve()
    check_folder(path, overwrite=overwrite)
    staging = (path if path.is_dir() else path.parent) / f".qdca-{secrets.token_hex(4)}.partial"
    try:
        staging.mkdir(parents=True)
        _write_files(result, staging)
        check_folder(path, overwrite=overwrite)  # another run may have finished meanwhile
        _publish(staging, path)
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _publish(staging: Path, folder: Path) -> None:
    if not folder.exists():
        staging.rename(folder)
        return
    # The folder may hold the user's own files, so it stays. Its manifest is the first to go
    # and the last to come, so a folder that has one is complete.
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    for name in reversed(_FILES):
        if (staging / name).exists():
            (staging / name).rename(folder / name)


def _write_files(result: Factorization, folder: Path) -> None:
    dataset, anchors = result.dataset, result.anchors.tolist()
    np.save(folder / "basis.npy", result.basis)
    np.save(folder / "weights.npy", result.weights)
    numbers = range(result.basis.shape[1]) if dataset.bands is None else dataset.bands.tolist()
    names = dataset.column_labels or numbers
    _write_table(result, folder / "anchors.csv", anchors, ["anchor"], np.c_[: len(anchors)])
    _write_table(result, folder / "basis.csv", anchors, names, result.basis)
    if result.weights.size <= MOST_CSV_WEIGHTS:
        headings = [f"anchor {k}" for k in range(len(anchors))]
        rows = range(len(result.weights))
        _write_table(result, folder / "weights.csv", rows, headings, result.weights)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **result.summary(),
        "rank": len(anchors),
        "max_shots": result.settings.max_shots,
        **result.settings.circuit.model_dump(),
        "shape": dataset.values.shape,
        "source": dict(dataset.source),
        "versions": versions(*result.settings.packages),
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _write_table(
    result: Factorization,
    path: Path,
    rows: Sequence[int],
    headings: Iterable[object],
    values: Array,
) -> None:
    """One line per row of the matrix: its index, the user's own name for it, then `values`."""
    dataset = result.dataset
    columns: dict[str, Iterable[object]] = {"row": rows}
    if dataset.image_shape is not None:
        pixels = np.unravel_index(rows, dataset.image_shape, order=dataset.image_order)
        columns |= {"line": pixels[0].tolist(), "sample": pixels[1].tolist()}
    elif dataset.row_labels is not None:
        columns["label"] = [csv_text(dataset.row_labels[row]) for row in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*columns, *map(csv_text, headings)])
        writer.writerows(zip(*columns.values(), *values.T.tolist(), strict=True))


def check_picture(file: Path, *, overwrite: bool) -> None:
    """Raise unless a picture may be written there."""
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
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, picture.getvalue())
    except OSError as error:
        raise InputError(f"cannot write to {file}: {error.strerror}") from error


def _check_writable(folder: Path) -> None:
    nearest = next(p for p in (folder, *folder.absolute().parents) if p.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is read-only")
