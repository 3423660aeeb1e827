"""Blocks to gates."""

from collections.abc import Callable, Iterable, Iterator

from qdca_core.ir import Circuit, DivideStep, Operation


def expand(
    operations: Iterable[Operation], accepts: Callable[[Operation], bool]
) -> Iterator[Operation]:
    raise NotImplementedError


def compile_divide(step: DivideStep, accepts: Callable[[Operation], bool]) -> Circuit:
    raise NotImplementedError
