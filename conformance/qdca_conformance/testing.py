"""The suite as pytest cases. Only this decorator needs pytest."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, TypeVar, cast

from qdca_conformance.catalogue import CHECKS, Check, select
from qdca_conformance.runner import run_suite
from qdca_core.backends.config import without_secrets
from qdca_core.backends.contract import Backend
from qdca_core.backends.registry import load_backend
from qdca_core.errors import InputError
from qdca_core.installation import require

Test = TypeVar("Test", bound=Callable[..., object])


def parametrize_with_checks(
    *backends: str | Backend[Any], only: Iterable[str] | None = None, seed: int = 0
) -> Callable[[Test], Test]:
    """Make one pytest case of each check on each backend, passed as the argument `check`.

    @parametrize_with_checks("cirq", "cirq:qsim")
    def test_conformance(check):
        check()
    """
    require("pytest", "parametrize_with_checks")
    import pytest

    checks = CHECKS if only is None else select(only)
    if not (backends and checks):  # pytest would skip the test, and so seem to pass it
        raise InputError("parametrize_with_checks needs at least one backend and one check")
    cases = []
    for backend in backends:
        name = backend.name if isinstance(backend, Backend) else without_secrets(str(backend))
        load = cache(partial(load_backend, backend))  # on first use: collecting imports no SDK
        cases += [pytest.param(partial(_case, load, c, seed), id=f"{name}-{c}") for c in checks]
    return cast("Callable[[Test], Test]", pytest.mark.parametrize("check", cases))


def _case(load: Callable[[], Backend[Any]], check: Check, seed: int) -> None:
    import pytest

    backend = load()
    if backend.capabilities.paid:
        raise InputError(
            f"{backend.name} costs money, and each pytest case would get a spending cap of its "
            "own; run qdca-conformance, which keeps the whole suite under one"
        )
    (result,) = run_suite(backend, only=[str(check)], seed=seed).results
    if result.failure:
        pytest.fail(f"{backend.name} failed {check}\n{result.failure}", pytrace=False)
    if result.skipped_because:
        pytest.skip(f"{backend.name} {result.skipped_because}")
