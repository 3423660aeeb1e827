"""The cases of a plan, and their matrices and directions: the same for every backend."""

import hashlib
from itertools import product
from pathlib import Path

import numpy as np

from qdca_core import anchoring
from qdca_core.compare.records import Case
from qdca_core.compare.sweep import Size, Sweep
from qdca_core.io import Dataset, as_dataset
from qdca_core.ir import Array, Spectrum
from qdca_core.ir.divide import whole_number


def supplied(matrix: object, rank: int | None, plan: Sweep) -> tuple[Sweep, Dataset]:
    """The user's matrix, checked and dense, and `plan` with its size."""
    dataset = as_dataset(matrix)
    rows, columns = dataset.values.shape
    size = Size(rows, columns, whole_number("the rank of a supplied matrix", rank))
    plan.check(size)
    anchoring.prepare(dataset.values, size.rank, dataset.usable)
    dense = Dataset(np.array(dataset.dense(), np.float64, order="C"), source=dataset.source)
    return plan.model_copy(update={"sizes": (size,)}), dense


def cases(plan: Sweep, noisy: bool, dataset: Dataset | None) -> list[Case]:
    """Every distinct case of `plan`, the smallest problems first."""
    for size in plan.sizes:
        plan.check(size)
    circuits, found = plan.circuits(noisy), []
    for size, noise, seed in product(sorted(plan.sizes), plan.noise, plan.seeds):
        if dataset is None:
            # In single precision, since another BLAS may round the last digit another way.
            name, values = None, generated(size, noise, seed)[0].astype("<f4")
        else:
            name, values = Path(str(dataset.source.get("path", "matrix"))).name, dataset.values
        inputs_hash = hashlib.sha256(values.tobytes()).hexdigest()
        found += [
            Case(
                matrix=name,
                inputs_hash=inputs_hash,
                size=size,
                noise=noise,
                directions=plan.directions,
                shots=shots,
                seed=seed,
                **options.model_dump(),
            )
            for options, shots in product(circuits, plan.shots)
        ]
    return list(dict.fromkeys(found))


def generated(size: Size, noise: float, seed: int) -> tuple[Array, Array]:
    """A separable matrix and its anchors."""
    return anchoring.synthetic.separable(*size, np.random.default_rng([seed, *size]), noise)


def directions(matrix: Spectrum, count: int, seed: int) -> Array:
    """Random combinations of the rows.

    Most of an isotropic direction lies outside the rows' span, where every shot is rejected.
    """
    weights = np.random.default_rng(seed).standard_normal((count, matrix.shape[0]))
    combined: Array = (weights @ matrix.left * matrix.values) @ matrix.right.T
    return combined
