"""Backends that are wrong, or right, in known ways."""

from dataclasses import replace

import numpy as np

from qdca_core.api.plugin import Backend, Capabilities, Outcomes
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.compare.records import CONTROLS
from qdca_core.ir import RY, RZ, Batch
from qdca_core.synthesis import expand

QUICK = {"seeds": 0, "whole_job": False}
BASELINES = 1 + len(CONTROLS)


class Honest(Backend):
    """Takes circuits as a plugin does, and runs them on the reference's simulator."""

    def __init__(self, spec="", **capabilities):
        self.spec, self.capabilities, self.batches = spec, Capabilities(**capabilities), []

    def accepts(self, operation):
        return True

    def lower(self, circuit):
        return circuit

    def run(self, batch, seed):
        if max(batch.shots) > 1:  # not the single shots that warm a backend up
            self.batches.append(batch)
        return ReferenceBackend().run(batch, seed)


class OverRotating(Backend):
    """Takes gates only, and turns every rotation too far by the share `error`."""

    def __init__(self, error):
        self.error = error

    def lower(self, circuit):
        gates = expand(circuit.operations, self.accepts)
        return replace(circuit, operations=tuple(map(self._turned, gates)))

    def run(self, batch, seed):
        seeds = np.random.default_rng(seed).integers(2**31, size=len(batch))
        singles = (Batch.single(self.lower(batch.circuit(k)), n) for k, n in enumerate(batch.shots))
        return [ReferenceBackend().run(*pair)[0] for pair in zip(singles, seeds, strict=True)]

    def _turned(self, gate):
        turns = isinstance(gate, RY | RZ)
        return replace(gate, angle=gate.angle * (1 + self.error)) if turns else gate


class ProbabilitiesOnly(Honest):
    """Reports frequencies to three decimals, so that its counts are not whole."""

    def run(self, batch, seed):
        return [
            Outcomes(result.values, (result.counts / shots).round(3) * shots)
            for result, shots in zip(super().run(batch, seed), batch.shots, strict=True)
        ]


class Raising(Honest):
    """Raises each of `errors` in turn, then works."""

    def __init__(self, *errors):
        super().__init__()
        self.errors = list(errors)

    def run(self, batch, seed):
        if self.errors:
            raise self.errors.pop(0)
        return super().run(batch, seed)


def counts_of(comparison):
    """Every cell's raw counts, by backend and case."""
    return {(r.backend, r.case): r.measurement.counts for r in comparison.records}


def rows_of(comparison, backend):
    return [row for row in comparison if row["backend"] == backend]
