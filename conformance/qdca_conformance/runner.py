"""Running checks on a backend, under one seed and one spending cap."""

import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import Any

from qdca_conformance.catalogue import CHECKS, Check, select
from qdca_conformance.checks.contract import is_installed
from qdca_conformance.findings import ConformanceError, NotApplicableError
from qdca_conformance.probe import Probe
from qdca_conformance.report import CheckResult, Failure, Report, Status
from qdca_conformance.spending import Rehearsal, approval
from qdca_conformance.statistics import FALSE_FAILURE_RATE
from qdca_conformance.trial import Trial
from qdca_core.backends.contract import Backend
from qdca_core.backends.jobs import JobBackend
from qdca_core.backends.registry import load_backend
from qdca_core.backends.runs import open_run
from qdca_core.errors import BackendError, InputError
from qdca_core.installation import versions


def run_suite(
    backend: str | Backend[Any],
    *,
    only: Iterable[str] | None = None,
    seed: int | None = None,
    progress: Callable[[CheckResult], None] | None = None,
) -> Report:
    """Run every check, or those that `only` names, once each. `progress` gets each result."""
    checks = CHECKS if only is None else select(only)
    backend = load_backend(backend)
    results = []
    with (
        _agreed_cap(backend, checks) if backend.capabilities.paid else nullcontext(),
        open_run(backend, lambda: {"conformance": list(map(str, checks))}, seed) as run,
    ):
        for check in checks:
            probe = Probe(run.backend, check.route, isinstance(backend, JobBackend))
            results.append(_run_check(check, probe, run.seed))
            if progress:
                progress(results[-1])
        cost = run.cost_usd
    return Report(
        backend=backend.name,
        capabilities=asdict(backend.capabilities),
        versions=versions("qdca-conformance", *filter(is_installed, backend.packages)),
        cost_usd=cost,
        seed=run.seed,
        false_failure_rate=FALSE_FAILURE_RATE,
        complete=checks == CHECKS,
        results=tuple(results),
    )


def _agreed_cap(backend: Backend[Any], checks: Iterable[Check]) -> AbstractContextManager[None]:
    if not isinstance(backend, JobBackend):
        raise InputError(
            f"{backend.name} costs money and is not a JobBackend, so no cap could hold it"
        )
    backend.connect()  # for its live limits and prices
    rehearsals = []
    for check in checks:
        rehearsals.append(Rehearsal(backend, check.route))
        try:
            _run_check(check, rehearsals[-1], seed=0)
        except Exception as error:
            raise BackendError(
                f"{backend.name} cannot plan {check}, so nothing was sent: {error}"
            ) from error
    return approval(backend, rehearsals)


def _run_check(check: Check, probe: Probe, seed: int) -> CheckResult:
    # Seeded by name, a check does the same alone as in the whole suite.
    identity = zlib.crc32(check.name.encode())
    trial = Trial(probe, FALSE_FAILURE_RATE / len(CHECKS), identity, [identity, seed])
    failure, reason, start = None, None, time.perf_counter()
    status: Status
    try:
        check.function(trial)
        status = "passed" if trial.distance is None else "measured"
    except ConformanceError as error:
        status, failure = "failed", error.failure
    except NotApplicableError as error:
        status, reason = "skipped", str(error)
    except Exception as error:  # from the core, about what the backend declared or returned
        status, failure = (
            "failed",
            Failure(
                input=check.function.__doc__ or check.name,
                expected="a backend that the core can use",
                observed=f"{type(error).__name__}: {error}",
                likely_cause="a gate is not accepted, or the capabilities contradict each other",
            ),
        )
    if probe.interruption:
        raise probe.interruption
    return CheckResult(
        name=check.name,
        route=check.route,
        status=status,
        seconds=round(time.perf_counter() - start, 3),
        circuits=probe.circuits,
        shots=probe.shots,
        distance=trial.distance,
        failure=failure,
        skipped_because=reason,
    )
