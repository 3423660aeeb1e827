"""The list of checks: each `check_*` function of each tier, on each route that differs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from qdca_conformance.checks import anchors, blocks, contract, divide, gates
from qdca_conformance.report import Route
from qdca_conformance.trial import Trial
from qdca_core.backends.config import choices
from qdca_core.errors import InputError

_MODULES = {
    "contract": contract,
    "gates": gates,
    "blocks": blocks,
    "divide": divide,
    "anchors": anchors,
}
TIERS = tuple(_MODULES)
# Their circuits hold only gates, so a second route would send the very same ones again.
_WITHOUT_BLOCKS = ("contract", "gates")
_ROUTES: tuple[Route, ...] = ("native", "gates")


@dataclass(frozen=True)
class Check:
    """A check function on one route."""

    name: str
    route: Route
    function: Callable[[Trial], None]

    @property
    def tier(self) -> str:
        return self.name.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.name}:{self.route}"


CHECKS = tuple(
    Check(f"{tier}.{name.removeprefix('check_')}", route, function)
    for tier, module in _MODULES.items()
    for name, function in vars(module).items()
    if name.startswith("check_")
    for route in (_ROUTES[:1] if tier in _WITHOUT_BLOCKS else _ROUTES)
)


def select(names: Iterable[str]) -> tuple[Check, ...]:
    """The checks that match names such as `blocks`, `blocks.qft` or `blocks.qft:gates`."""
    wanted = {names} if isinstance(names, str) else set(names)
    labels = {check: {check.tier, check.name, str(check)} for check in CHECKS}
    if unknown := sorted(wanted.difference(*labels.values())):
        known = {*TIERS, *(check.name for check in CHECKS)}
        raise InputError(f"there is no check {unknown[0]!r}. {choices(unknown[0], known)}")
    return tuple(check for check in CHECKS if labels[check] & wanted)
