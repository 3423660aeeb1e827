"""Running checks on a backend, under one seed and one spending cap."""

import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from qdca_conformance.catalogue import CHECKS, Check, select
from qdca_conformance.checks.contract import is_installed
from qdca_conformance.findings import ConformanceError, NotApplicableError
from qdca_conformance.probe import Probe, Rehearsal
from qdca_conformance.report import CheckResult, Failure, Report, Status
from qdca_conformance.statistics import FALSE_FAILURE_RATE
from qdca_conformance.trial import Trial
from qdca_core.backends.contract import Backend
from qdca_core.backends.registry import load_backend
from qdca_core.errors import BackendError
from qdca_core.execution import Runner, open_run
from qdca_core.installation import versions


def run_suite(
    backend: str | Backend[Any],
    *,
    only: Iterable[str] | None = None,
    seed: int | None = None,
    progress: Callable[[CheckResult], None] | None = None,
    deliver: Callable[[Report], object] | None = None,
) -> Report:
    """Run every check, or those that `only` names, once each.

    `progress` gets each result. `deliver` gets the report while a paid run can still be resumed.
    """
    checks = CHECKS if only is None else select(only)
    backend = load_backend(backend)
    results = []
    with open_run(backend, lambda: {"conformance": list(map(str, checks))}, seed) as runner:
        if runner.capabilities.paid:
            _require_funds(runner, checks)
        for check in checks:
            results.append(_run_check(check, Probe(runner, check.route), runner.seed))
            if progress:
                progress(results[-1])
        report = Report(
            backend=backend.name,
            capabilities=asdict(backend.capabilities),
            versions=versions("qdca-conformance", *filter(is_installed, backend.packages)),
            cost_usd=runner.spent_usd,
            seed=runner.seed,
            false_failure_rate=FALSE_FAILURE_RATE,
            complete=checks == CHECKS,
            results=tuple(results),
        )
        if deliver:
            deliver(report)
    return report


def _require_funds(runner: Runner, checks: Iterable[Check]) -> None:
    """Price the whole run, so that it is refused whole and not abandoned half paid."""
    circuits, shots, cost = 0, 0, 0.0
    for check in checks:
        try:
            _run_check(check, probe := Rehearsal(runner, check.route), seed=0)
        except Exception as error:
            raise BackendError(
                f"{runner.backend.name} cannot plan {check}, so nothing was sent: {error}"
            ) from error
        circuits, shots = circuits + probe.circuits, shots + probe.shots
        cost += probe.cost_usd
    runner.require_funds(circuits, shots, cost)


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
