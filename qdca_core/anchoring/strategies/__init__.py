"""What a strategy is, and finding one by name. Each module here holds one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.backends.registry import STRATEGY_GROUP, call_hook, installed_plugins
from qdca_core.ir.divide import one_of


@dataclass(frozen=True, eq=False)
class Selection:
    """A strategy's answer."""

    anchors: ArrayLike
    """Up to `oracle.rank` distinct rows. Placeholders make up any shortfall."""
    verdict: Verdict
    notes: Sequence[str] = ()
    """Sentences for `Result.notes`."""


class Strategy(ABC):
    """A rule for choosing directions, and anchors among the rows that they name."""

    classical: ClassVar[bool] = False
    """It may read any row, so its anchors owe nothing to the backend."""

    @abstractmethod
    def select(self, oracle: Oracle, rng: np.random.Generator) -> Selection:
        """Choose the anchors. Draw only from `rng`, so that a resumed run repeats its requests."""


def load_strategy(name: str) -> Strategy:
    """Import the one plugin that registers `name`, and ask it for its strategy."""
    one_of("strategy", name, tuple(installed_plugins(STRATEGY_GROUP)))
    return call_hook(STRATEGY_GROUP, name, "qdca_strategy", Strategy)[0]  # type: ignore[type-abstract]
