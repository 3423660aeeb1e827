"""The main job: a matrix in, its anchors and weights out."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from qdca_core import anchoring
from qdca_core.anchoring.rank import settle_rank
from qdca_core.anchoring.rows import dense
from qdca_core.api.result import Result
from qdca_core.backends.registry import BackendLike, load_backend
from qdca_core.errors import InputError
from qdca_core.execution import open_run
from qdca_core.io import as_dataset
from qdca_core.options import (
    DEFAULT_STRATEGY,
    FACTOR_OPTIONS,
    DivideOptions,
    MitigationOptions,
    SearchOptions,
    keywords_from,
    resolved,
)
from qdca_core.results.factorization import Settings


@keywords_from(*FACTOR_OPTIONS)
def factor(
    X: object,
    rank: int | Literal["auto"],
    backend: BackendLike = "numpy",
    strategy: str = DEFAULT_STRATEGY,
    max_shots: int | None = None,
    seed: int | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
    deliver: Callable[[Result], None] | None = None,
    **options: Any,
) -> Result:
    """Find `rank` rows of `X` whose non-negative combinations explain all the others.

    Args:
        X: An n x m non-negative matrix whose rows are the candidates: an array, a sparse matrix,
            a DataFrame, a (lines, samples, bands) cube, or what `read` returns.
        rank: How many anchors to find, or `"auto"` to judge that by the singular values.
        backend: A config string, a backend object, or a vendor's own simulator or device.
        strategy: The name of the rule that chooses anchors from the samples.
        max_shots: The whole run's budget, rejected shots included. By default the run goes on
            until the anchors are settled, up to the backend's ceiling.
        seed: Makes the run repeatable. If absent, one is drawn and kept in `Result.seed`.
        progress: Called with the shots and the circuits so far.
        deliver: Called with the result before the run counts as finished, so that a paid run can
            be resumed if saving it fails.
        **options: Those that `DivideOptions`, `SearchOptions` and `EndmemberOptions` list, and
            `mitigate`.
    """
    for name, function in (("progress", progress), ("deliver", deliver)):
        if function is not None and not callable(function):  # else found once shots are paid for
            raise InputError(f"{name} must be a function, not {function!r}")
    chosen = resolved(options, *FACTOR_OPTIONS)
    circuit, mitigation = DivideOptions.among(options), MitigationOptions.among(options)
    search = SearchOptions.among(options)
    dataset, loaded = as_dataset(X), load_backend(backend)
    values: Any = dataset.values
    rank, choice = settle_rank(values, rank, dataset.usable)
    problem = anchoring.prepare(values, rank, dataset.usable)

    def identity() -> dict[str, object]:
        choices = {"rank": int(rank), "strategy": strategy, "max_shots": max_shots}
        for group in (search, mitigation):
            choices |= group.model_dump(exclude_defaults=True)
        return {"factor": values, "usable": dataset.usable, **choices, **circuit.identifying()}

    with open_run(loaded, identity, seed, mitigate=mitigation.mitigate) as runner:
        found = anchoring.find_anchors(
            problem,
            runner,
            strategy=strategy,
            options=circuit,
            max_shots=max_shots,
            tile_rows=search.tile_rows,
            rng=np.random.default_rng(runner.seed),
            progress=progress,
        )
        anchors = np.asarray(found.anchors, np.intp)
        diagnosis = anchoring.Diagnosis(problem, found)
        budget = None if max_shots is None else int(max_shots)
        result = Result(
            anchors=anchors,
            basis=np.asarray(dense(values[anchors])),
            weights=diagnosis.fit.weights,
            error=diagnosis.fit.error,
            error_floor=diagnosis.deferred_floor,
            residuals=diagnosis.fit.residuals,
            unexplained=diagnosis.unexplained,
            converged=diagnosis.verdict.converged,
            verdict=diagnosis.verdict.value,
            notes=diagnosis.notes(),
            shots=found.shots,
            kept=found.kept,
            circuits=found.circuits,
            qubits=runner.qubits,
            price_usd=round(runner.price_usd, 6),
            rows_checked=found.rows_checked,
            filled=found.filled,
            seed=runner.seed,
            settings=Settings(loaded.name, strategy, budget, chosen, loaded.packages),
            dataset=dataset,
            rank_choice=choice,
        )
        if deliver:
            deliver(result)
    return result
