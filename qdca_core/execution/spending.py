"""Who agreed to spend how much: `max_cost`, a cap that runs share, or a yes at the terminal."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

from qdca_core.backends.jobs import SpendingCapError
from qdca_core.errors import InputError
from qdca_core.execution.journal.store import Journal

_ROUNDING_USD = 1e-9


@dataclass(frozen=True)
class SharedCap:
    """Holds all runs ever opened under `key`, in any process, to `max_cost` dollars together."""

    key: str
    max_cost: float
    receipts: Mapping[str, float] = field(default_factory=dict)
    """Costs that the caller has kept, by job id. They count even if this journal never saw them."""


class SpendingCap:
    """Holds one run to its caps. `elsewhere` was spent by other runs out of the same `max_cost`."""

    def __init__(
        self,
        journal: Journal,
        run: int,
        max_cost: float | None,
        shared: SharedCap | None,
        elsewhere: float,
    ) -> None:
        self._journal, self._run, self.shared, self._elsewhere = journal, run, shared, elsewhere
        self._max_cost = None if max_cost is None else checked_cap(max_cost)
        self._agreed = self._in_other_journals = 0.0
        if shared is not None:
            unknown = shared.receipts.keys() - journal.job_ids_under(shared.key)
            self._in_other_journals = math.fsum(shared.receipts[job] for job in unknown)

    @property
    def spent(self) -> float:
        return self._elsewhere + self._journal.spent(self._run)

    def approve(self, what: str, cost: float) -> None:
        """Raise unless `cost` more may be spent. If no cap was given, ask."""
        uncapped = self._max_cost is None and self.shared is None
        if uncapped and _exceeds(self.spent, cost, self._agreed):
            self._agreed = ask_for_cap(what, cost, self.spent)
        self.check(what, cost)

    def check(self, what: str, cost: float) -> None:
        """Raise if `cost` more would pass a cap."""
        if self._max_cost is not None:
            _require(what, cost, self.spent, self._max_cost, "max_cost")
        if self.shared is not None:
            spent = self._in_other_journals + self._journal.spent_under(self.shared.key)
            _require(what, cost, spent, checked_cap(self.shared.max_cost), "the shared max_cost")


def checked_cap(max_cost: object) -> float:
    if isinstance(max_cost, Real) and 0 <= float(max_cost) < math.inf:
        return float(max_cost)
    raise InputError(f"max_cost must be a number of US dollars, 0 or more, not {max_cost!r}")


def attended() -> bool:
    """Whether someone at a terminal can see a question and answer it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def ask_for_cap(what: str, cost_usd: float, spent: float = 0.0) -> float:
    """The total that the user agrees to at the terminal, which covers `cost_usd` more.

    Raises SpendingCapError, with the cost, after a no or where there is no terminal.
    """
    quote, total = _quote(what, cost_usd, spent), spent + cost_usd
    if not attended():
        raise SpendingCapError(
            f"{quote}, and no max_cost is set, so this was not sent. Set max_cost to the most "
            f"that the whole run may spend, at least {_cents_up(total):.2f}; `qdca estimate` "
            "prices a whole `factor` run"
        )
    question = "Send? [y/N, or the most that the whole run may spend, in dollars] "
    print(f"{quote}.\n{question}", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip().lower()
    if answer in ("y", "yes"):
        return total
    try:
        cap = checked_cap(float(answer.removeprefix("$")))
    except ValueError:
        raise SpendingCapError(f"{quote}. That was declined, so it was not sent") from None
    _require(what, cost_usd, spent, cap, "the limit")
    return cap


def dollars(amount: float) -> str:
    """An amount to the cent, never understated."""
    return f"${_cents_up(amount):,.2f}"


def _cents_up(amount: float) -> float:
    return math.ceil((amount - _ROUNDING_USD) * 100) / 100


def _exceeds(spent: float, cost: float, cap: float) -> bool:
    return cost > 0 and spent + cost > cap + _ROUNDING_USD


def _quote(what: str, cost: float, spent: float) -> str:
    so_far = f" on top of {dollars(spent)} already spent" if spent else ""
    return f"{what} would cost {dollars(cost)}{so_far}"


def _require(what: str, cost: float, spent: float, cap: float, name: str) -> None:
    if _exceeds(spent, cost, cap):
        raise SpendingCapError(
            f"{_quote(what, cost, spent)}, past {name} of {dollars(cap)}, so this was not sent. "
            f"A rerun with max_cost at {_cents_up(spent + cost):.2f} or more goes on from here "
            "and pays for nothing twice"
        )
