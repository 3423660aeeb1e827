"""What a run will ask of a backend, from rehearsals on the reference. Nothing is sent."""

from typing import Any, Literal

import numpy as np

from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.search import find_anchors
from qdca_core.anchoring.tile_size import USUAL_HEIGHT
from qdca_core.backends.contract import Backend
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.devices import Quote, typical_error_free_share
from qdca_core.execution import Runner, quote
from qdca_core.ir import Array, DivideStep
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_resources

_REHEARSALS = 8


class _Rehearsal(ReferenceBackend):
    """The reference under a device's limits, with as many random outcomes as its errors give."""

    def __init__(self, device: Backend[Any], refusing: bool) -> None:
        self._device, self._refusing, self.spec = device, refusing, device.name
        self.capabilities, self.calibration = device.capabilities, device.calibration

    def admit(self, step: DivideStep) -> None:
        if self._refusing:
            self._device.admit(step)

    def kept_probabilities(self, step: DivideStep, directions: Array) -> Array:
        ideal = super().kept_probabilities(step, directions)
        if self.calibration is None:
            return ideal
        share = typical_error_free_share(self.calibration, divide_resources(step))
        mixed: Array = share * ideal + (1 - share) / 2**step.compiled_qubits
        return mixed


def forecast(
    problem: Problem,
    device: Backend[Any],
    strategy: str,
    options: DivideOptions,
    max_shots: int | None,
    tile_rows: int | Literal["all"] | None,
    refusing: bool = True,
) -> tuple[Quote, DivideStep | None]:
    """The mean totals of the rehearsals, and the first and largest step if there is any.

    Unless `refusing`, circuits that the device would not admit are counted all the same.
    """
    if not refusing:
        tile_rows = tile_rows or USUAL_HEIGHT
    runs = [
        find_anchors(
            problem,
            Runner(_Rehearsal(device, refusing)),
            strategy=strategy,
            options=options,
            max_shots=max_shots,
            tile_rows=tile_rows,
            rng=np.random.default_rng(seed),
        ).submissions
        for seed in range(_REHEARSALS)
    ]
    quotes = [quote(device, [[r.checked()[1] for r in sent] for sent in run]) for run in runs]
    circuits, tasks, shots, usd = np.mean(quotes, axis=0).tolist()
    mean = Quote(round(circuits), round(tasks), round(shots), usd)
    return mean, runs[0][0][0].step if runs[0] else None
