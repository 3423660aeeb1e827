"""One run of `factor`, `project` or a comparison: its backend and its seed."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from qdca_core.backends.contract import Backend
from qdca_core.ir.divide import whole_number


@dataclass(frozen=True)
class Run:
    backend: Backend[Any]
    seed: int


@contextmanager
def open_run(
    backend: Backend[Any], identity: Callable[[], Mapping[str, object]], seed: int | None
) -> Iterator[Run]:
    """Settle the seed, and hand out the backend to use until the run ends.

    `identity` returns what makes this the same run as an unfinished one: options, and matrices
    (dense or sparse). It is called only for backends with jobs.
    """
    yield Run(backend, secrets.randbits(32) if seed is None else whole_number("seed", seed, 0))
