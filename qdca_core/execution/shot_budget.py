"""Dividing a run's shots among its circuits, within the backend's limits."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.backends.contract import Capabilities
from qdca_core.backends.sampler import MOST_CIRCUITS, MOST_SHOTS
from qdca_core.errors import InputError
from qdca_core.ir import Array
from qdca_core.ir.divide import whole_number


@dataclass
class ShotBudget:
    """The shots that a run may spend, and how a backend lets them be divided."""

    capabilities: Capabilities
    limit: int
    spent: int = 0
    _drained: bool = False

    @classmethod
    def of(cls, capabilities: Capabilities, max_shots: int | None) -> Self:
        limit = capabilities.shot_ceiling
        if max_shots is not None:
            limit = whole_number("max_shots", max_shots)
        if limit < capabilities.min_shots:
            raise InputError(
                f"max_shots is {limit}, but one circuit on this backend takes at least "
                f"{capabilities.min_shots} shots"
            )
        if capabilities.max_shots:
            limit = min(limit, capabilities.max_shots * MOST_CIRCUITS // 2)
        return cls(capabilities, min(limit, MOST_SHOTS))

    @property
    def left(self) -> int:
        return self.limit - self.spent

    @property
    def exhausted(self) -> bool:
        """Whether the rest, if any, is too little to be worth another batch."""
        return self._drained or self.left < self.capabilities.min_shots

    def grant(self, wanted: Array) -> Array:
        """Spend what is left, or less, on circuits that want these shots.

        If even the backend's minimum cannot be paid for all, only the first ones get shots.
        """
        limits = self.capabilities
        wanted = np.asarray(wanted, float)[: self.left // limits.min_shots]
        if not len(wanted):
            return np.zeros(0, np.int64)
        spare = max(self.left - limits.min_shots * len(wanted), 0)
        extra = np.clip(np.ceil(wanted) - limits.min_shots, 0, 2 * spare + 1)
        # Small requests are met in full, and the large ones share the rest equally.
        ordered = np.sort(extra)
        caps = (spare - np.cumsum(ordered) + ordered) / np.arange(len(extra), 0, -1)
        cap = caps.max() * (1 - 1e-12 * (spare > 1e12))  # floats round large counts up
        shots: Array = limits.min_shots + np.minimum(extra, cap).astype(np.int64)
        self.spent += int(shots.sum())
        self._drained = bool(extra.sum() > spare)
        return shots

    def worth_the_fee(self, wanted: Array) -> Array:
        """On a paid backend: equal shots, so that circuits share a task, and worth its fee."""
        limits = self.capabilities
        if not (limits.paid and len(wanted)):
            return wanted
        sharing = min(len(wanted), limits.circuits_per_task)
        if sharing > 1:
            wanted = np.full(len(wanted), wanted.max())
        if limits.cost_per_shot:
            break_even = limits.cost_per_task / limits.cost_per_shot / sharing
            wanted = np.maximum(wanted, min(break_even, limits.max_shots or break_even))
        return wanted
