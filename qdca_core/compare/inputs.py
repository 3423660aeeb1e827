"""The cases of a sweep, and their matrices and directions: the same for every backend."""

import hashlib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from qdca_core import anchoring
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.rank import settle_rank
from qdca_core.anchoring.rows import Rows
from qdca_core.compare.records import Case
from qdca_core.compare.sweep import LADDER, SCORED_TILE_ROWS, TALL, Size, Sweep
from qdca_core.io import Dataset, as_dataset
from qdca_core.ir import Array, Spectrum
from qdca_core.ir.divide import whole_number

_ENTRIES_AT_ONCE = 1 << 22
_CENTRING = 0.9  # of the mean row: all of it would leave nothing of a matrix of rank 1


def supplied(matrix: object, rank: int | str | None, sweep: Sweep) -> tuple[Sweep, Dataset]:
    """The user's matrix, checked, and `sweep` with its size."""
    dataset = as_dataset(matrix)
    rows, columns = dataset.values.shape
    if isinstance(rank, str):
        rank, _ = settle_rank(dataset.values, rank, dataset.usable)
    size = Size(rows, columns, whole_number("the rank of a supplied matrix", rank))
    sweep.check(size, tiled=True)
    anchoring.prepare(dataset.values, size.rank, dataset.usable)
    return sweep.model_copy(update={"sizes": (size,)}), dataset


def cases(sweep: Sweep, noisy: bool, dataset: Dataset | None) -> list[Case]:
    """Every distinct case of `sweep`: the smallest problems first, and the whole jobs last."""
    for size in sweep.sizes:
        sweep.check(size, tiled=dataset is not None)
    default_height = None if dataset is None else SCORED_TILE_ROWS
    runs: list[tuple[Size, dict[str, Any]]] = [
        (size, {"directions": sweep.directions, "shots": shots, "tile_rows": h or default_height})
        for size, shots, h in product(sorted(sweep.sizes), sweep.shots, sweep.tile_rows)
    ]
    if sweep.whole_job is not False:
        sizes = [TALL] if sweep.sizes == LADDER else sorted(sweep.sizes)
        runs += [
            (size, {"directions": 0, "shots": 0, "tile_rows": height, "whole_job": True})
            for size, height in product(sizes, sweep.tile_rows)
        ]
    name = None if dataset is None else Path(str(dataset.source.get("path", "matrix"))).name
    own_hash, generated_hash = "" if dataset is None else _hash_of(dataset), cache(_generated_hash)
    found = [
        Case(
            matrix=name,
            inputs_hash=own_hash or generated_hash(size, noise, seed),
            size=size,
            noise=noise,
            seed=seed,
            mitigate=mitigate,
            **options.model_dump() | run,
        )
        for (size, run), noise, seed, options, mitigate in product(
            runs, sweep.noise, sweep.seeds, sweep.circuits(noisy), sweep.mitigate
        )
    ]
    return list(dict.fromkeys(found))


def _generated_hash(size: Size, noise: float, seed: int) -> str:
    """In single precision, since another BLAS may round the last digit another way."""
    return hashlib.sha256(generated(size, noise, seed)[0].astype("<f4").tobytes()).hexdigest()


def _hash_of(dataset: Dataset) -> str:
    """The same however the values are stored."""
    values: Any = dataset.values
    hashed, step = hashlib.sha256(), max(1, _ENTRIES_AT_ONCE // values.shape[1])
    for start in range(0, values.shape[0], step):
        block = values[start : start + step]
        hashed.update(np.asarray(Dataset(block).dense(), "<f8").tobytes())
    if dataset.usable is not None:
        hashed.update(np.flatnonzero(~dataset.usable).astype("<i8").tobytes())
    return hashed.hexdigest()


def generated(size: Size, noise: float, seed: int) -> tuple[Array, Array]:
    """A separable matrix and its anchors."""
    return anchoring.synthetic.separable(*size, np.random.default_rng([seed, *size]), noise)


def centred(matrix: Array, rank: int) -> Spectrum:
    """What a generated matrix's circuit applies. Uncentred, all rows are about equally likely."""
    ones = np.ones(len(matrix))
    operator = Operator(Rows(matrix), ones, ones, _CENTRING * matrix.mean(axis=0))
    return operator.spectrum(operator.leading_vectors(rank)[1])


def directions(matrix: Spectrum, count: int, seed: int) -> Array:
    """Random combinations of the rows.

    Most of an isotropic direction lies outside the rows' span, where every shot is rejected.
    """
    weights = np.random.default_rng(seed).standard_normal((count, matrix.shape[0]))
    combined: Array = (weights @ matrix.left * matrix.values) @ matrix.right.T
    return combined
