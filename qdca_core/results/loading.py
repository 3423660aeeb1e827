"""Reading a result folder, of any version, without the data that it came from."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy.sparse

from qdca_core.anchoring import fractions as make_up
from qdca_core.anchoring.rank import RankChoice
from qdca_core.errors import InputError
from qdca_core.io import Dataset, csv_text
from qdca_core.io.dataset import Georeference
from qdca_core.options import FACTOR_OPTIONS
from qdca_core.results import saving
from qdca_core.results.factorization import SCALARS, Factorization, Settings

_MAPPED_FROM = 1 << 26  # bytes
_AS_VERSION_1_RAN = {"refine": "none", "mitigate": "none", "compile": "exact", "tile_rows": "all"}
_Result = TypeVar("_Result", bound=Factorization)


def load(kind: type[_Result], folder: Path) -> _Result:
    """The stored result. Its dataset has the labels and the shape, and zeros for values."""
    if not (folder / saving.MANIFEST).is_file():
        raise InputError(f"{folder} is not a result folder: it has no {saving.MANIFEST}")
    try:
        return _load(kind, folder, json.loads((folder / saving.MANIFEST).read_bytes()))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, EOFError) as error:
        raise InputError(f"the result in {folder} is damaged: {error!r}") from error


def _load(kind: type[_Result], folder: Path, run: dict[str, Any]) -> _Result:
    if run["format"] != saving.FORMAT:
        raise InputError(f"{folder} holds {run['format']!r}, not a result of `qdca factor`")
    if run["version"] > saving.VERSION:
        raise InputError(
            f"{folder} has format version {run['version']}, and this QDCA reads up to "
            f"{saving.VERSION}; upgrade it"
        )
    (n, m), rank = run["shape"], len(run["anchors"])

    def array(name: str, *shape: int) -> Any:
        if run["version"] > 1 and f"{name}.npy" not in run["files"]:
            return None
        file = folder / f"{name}.npy"
        stored = np.asarray(np.load(file, "c" if file.stat().st_size > _MAPPED_FROM else None))
        if shape and stored.shape != shape:
            raise ValueError(f"{name}.npy has shape {stored.shape}, not {shape}")
        return stored

    basis, weights = array("basis", rank, m), array("weights", n, rank)
    dataset = Dataset(scipy.sparse.csr_array((n, m)), source=run["source"])
    if run["version"] == 1:
        run = run | _AS_VERSION_1_RAN
        dataset, diagnostics = _labelled_by_tables(dataset, folder, run), {}
        computed = _from_weights(weights, basis)
    else:
        dataset = _described(dataset, json.loads((folder / saving.DESCRIPTION).read_bytes()))
        diagnostics = {"residuals": array("residuals", n), "unexplained": array("unexplained")}
        computed = {"endmembers": array("endmembers", rank, m)}
        computed["weight_totals"] = np.array(run["weight_totals"], float)
        computed |= {name: array(name, n, rank) for name in ("fractions", "angles")}
    options = {name: value for group in FACTOR_OPTIONS for name, value in group.among(run)}
    packages, singular = tuple(run.get("packages", ())), run.get("singular_values")
    result = kind(
        anchors=np.array(run["anchors"], np.intp),
        basis=basis,
        weights=weights,
        **{name: run[name] for name in (*SCALARS, "notes") if name in run},
        **diagnostics,
        rank_choice=singular and RankChoice(rank, run["rank_is_clear"], np.array(singular)),
        settings=Settings(run["backend"], run["strategy"], run["max_shots"], options, packages),
        dataset=dataset,
    )
    vars(result).update(computed)  # as if first used already, for the data are not here
    return result


def _described(dataset: Dataset, fields: dict[str, Any]) -> Dataset:
    left_out = np.zeros(dataset.values.shape[0], bool)
    left_out[fields.pop("rows_left_out")] = True
    conversions: dict[str, Any] = {
        "image_shape": tuple,
        "bands": np.array,
        "georeference": lambda place: Georeference(**place),
    }
    fields |= {name: convert(fields[name]) for name, convert in conversions.items() if fields[name]}
    return replace(dataset, **fields).without(left_out)


def _from_weights(weights: Any, basis: Any) -> dict[str, Any]:
    """Version 1 stored the anchors alone, so they are the endmembers and the fit is the data."""
    basis = basis.astype(float)
    # The fitted rows and the anchors in r coordinates, which keep every inner product.
    anchors = np.linalg.qr(basis.T).R.T
    return {
        "endmembers": basis,
        "fractions": make_up.shares(weights),
        "weight_totals": weights.sum(axis=0),
        "angles": make_up.spectral_angles(weights @ anchors, anchors),
    }


def _labelled_by_tables(dataset: Dataset, folder: Path, run: dict[str, Any]) -> Dataset:
    """Version 1 kept its labels only in the CSV files."""
    n, m = dataset.values.shape
    heading, *rows = _cells(folder / "basis.csv")
    names, keys = heading[-m:], heading[:-m]
    if (folder / "weights.csv").exists():
        rows = _cells(folder / "weights.csv")[1:]
    if names != [str(column) for column in range(m)]:
        dataset = replace(dataset, column_labels=names)
    if "label" in keys:
        labels = {int(row[0]): row[1] for row in rows}
        labels |= dict(zip(run["anchors"], run["labels"], strict=True))
        return replace(dataset, row_labels=[labels.get(row, "") for row in range(n)])
    if "line" in keys:
        index, line, sample = np.array([row[:3] for row in rows], int).T
        for lines in np.flatnonzero(n % np.arange(1, n + 1) == 0).tolist():
            shape = lines + 1, n // (lines + 1)
            for order in ("C", "F"):
                if np.array_equal(np.unravel_index(index, shape, order), (line, sample)):
                    return replace(dataset, image_shape=shape, image_order=order)
    return dataset


def _cells(path: Path) -> list[list[str]]:
    """Without the apostrophes that keep a spreadsheet from running a label."""
    with path.open(newline="", encoding="utf-8") as file:
        return [
            [c[1:] if c and csv_text(c[1:]) == c else c for c in row] for row in csv.reader(file)
        ]
