"""The main job: a matrix in, its anchors and weights out."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from qdca_core import anchoring
from qdca_core.api.result import Result, Settings
from qdca_core.backends.contract import Backend
from qdca_core.backends.registry import load_backend
from qdca_core.backends.runs import open_run
from qdca_core.io import as_dataset
from qdca_core.ir import DivideOptions, Method, Simulation


def factor(
    X: object,
    rank: int,
    backend: str | Backend[Any] = "numpy",
    strategy: Literal["adaptive", "paper", "dca"] = "adaptive",
    max_shots: int | None = None,
    seed: int | None = None,
    *,
    method: Method | None = None,
    clock_qubits: int | None = None,
    simulation: Simulation = "exact",
    steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Find `rank` rows of `X` whose non-negative combinations explain all the others.

    Args:
        X: An n x m non-negative matrix whose rows are the candidates: an array, a sparse matrix,
            a DataFrame, a (lines, samples, bands) cube, or what `read` returns.
        rank: How many anchors to find.
        backend: A config string or a backend object.
        strategy: `"adaptive"`, the published `"paper"`, or the classical `"dca"`.
        max_shots: The whole run's budget, rejected shots included. By default the run goes on
            until the anchors are settled, up to the backend's ceiling.
        seed: Makes the run repeatable. If absent, one is drawn and kept in `Result.seed`.
        method: By default `"qpe"`, or `"block-encoding"` on a noisy backend.
        clock_qubits: By default sized from the spectrum.
        simulation: `"exact"`, `"trotter"` or `"swap"`.
        steps: Steps per clock tick of a stepped simulation; by default from an error bound.
        progress: Called with the shots and the circuits so far.
    """
    options = DivideOptions(method, clock_qubits, simulation, steps)
    dataset, loaded = as_dataset(X), load_backend(backend)
    values: Any = dataset.values
    options.check_shape(values.shape)
    problem = anchoring.prepare(values, rank, dataset.usable)

    def identity() -> dict[str, object]:
        choices = {"rank": int(rank), "strategy": strategy, "max_shots": max_shots}
        return {"factor": values, "usable": dataset.usable, **choices, **asdict(options)}

    with open_run(loaded, identity, seed) as run:
        found = anchoring.find_anchors(
            problem,
            run.backend,
            strategy=strategy,
            options=options,
            max_shots=max_shots,
            rng=np.random.default_rng(run.seed),
            progress=progress,
        )
        anchors = np.asarray(found.anchors, np.intp)
        rows = values[anchors]
        basis = np.asarray(rows) if isinstance(rows, np.ndarray) else rows.toarray()
        weights, error = anchoring.fit_weights(values, basis, dataset.usable)
    budget = None if max_shots is None else int(max_shots)
    return Result(
        anchors=anchors,
        basis=basis,
        weights=weights,
        error=float(error),
        converged=bool(found.converged),
        shots=int(found.shots),
        kept=round(found.kept),
        circuits=int(found.circuits),
        rows_checked=int(found.rows_checked),
        filled=int(found.filled),
        seed=run.seed,
        settings=Settings(loaded.name, strategy, budget, options, loaded.packages),
        dataset=dataset,
    )
