"""The wrapper through which checks reach a backend. It vets the form of every answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from traceback import extract_tb
from typing import Any

import numpy as np

from qdca_conformance.findings import ConformanceError
from qdca_conformance.formatting import circuit_text
from qdca_conformance.report import Route
from qdca_core.backends.contract import Backend, ClosedFormBackend, Outcomes
from qdca_core.backends.jobs import JobTimedOutError
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.execution import Runner, planned_prices
from qdca_core.ir import Array, Batch, Circuit, DivideStep, Operation, describe
from qdca_core.synthesis import expand, gates_only

# Hardware may report that some shots did not succeed.
_LEAST_SUCCESSFUL = 0.9


class Probe(Backend[Any]):
    """`backend` on one route: given blocks as they are, or with every block expanded to gates."""

    def __init__(self, runner: Runner, route: Route) -> None:
        self.runner, self.route, self.has_jobs = runner, route, runner.has_jobs
        self.backend = backend = runner.backend
        self.capabilities, self.spec = backend.capabilities, backend.name
        self.packages, self.circuits, self.shots = backend.packages, 0, 0
        self.interruption: BaseException | None = None
        """An error that ends the whole run, even if the core catches it."""
        self._last: tuple[Circuit, Circuit] | None = None

    def accepts(self, operation: Operation) -> bool:
        if self.route == "gates":
            return gates_only(operation)
        with self.errors_as_failures("accepts", type(operation).__name__):
            return self.backend.accepts(operation)

    def admit(self, step: DivideStep) -> None:
        with self.errors_as_failures("admit", describe(step)):
            self.backend.admit(step)

    def lower(self, circuit: Circuit) -> Any:
        circuit = self._routed(circuit)
        with self.errors_as_failures("lower", Batch.single(circuit)):
            lowered = self.backend.lower(circuit)
        if lowered is None:
            raise ConformanceError(circuit, "the vendor's circuit", None, "`lower` returns nothing")
        return lowered

    def states(self, batch: Batch) -> Array:
        routed = replace(batch, body=self._routed(batch.body))
        with self.errors_as_failures("states", batch):
            states = np.asarray(self.backend.states(routed), complex)
        if states.shape != (shape := (len(batch), 1 << batch.body.num_qubits)):
            cause = "`states` drops idle qubits, or does not return one row per circuit"
            raise ConformanceError(circuit_text(batch), f"shape {shape}", states.shape, cause)
        return states

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        routed = replace(batch, body=self._routed(batch.body))
        self.count(batch.shots)
        with self.errors_as_failures("run", batch):
            results = self._send(routed, seed)
        if not isinstance(results, list | tuple) or len(results) != len(batch):
            raise ConformanceError(
                circuit_text(batch),
                f"a list of {len(batch)} Outcomes",
                f"{len(results)} results" if isinstance(results, list) else type(results).__name__,
                "`run` does not return one result per circuit",
            )
        for k, result in enumerate(results):
            if problem := _malformed(result, batch.body) or self._miscounted(
                result, batch.shots[k]
            ):
                raise ConformanceError(circuit_text(batch, k), *problem)
        return list(results)

    def count(self, shots: tuple[int, ...]) -> None:
        """Note a batch as work that the check asked for."""
        self.circuits += len(shots)
        self.shots += sum(shots)

    @contextmanager
    def errors_as_failures(self, method: str, subject: Batch | str) -> Iterator[None]:
        """Turn whatever the backend raises, `sys.exit` and `pytest.skip` too, into a failure."""
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # A long queue is no verdict on the backend, and after any error in a paid batch the
            # journal can resume from that batch, but not from a later one.
            paying = method == "run" and self.capabilities.paid
            if self.has_jobs and (paying or isinstance(error, JobTimedOutError)):
                self.interruption = error
                raise
            place = extract_tb(error.__traceback__)[-1]
            raise ConformanceError(
                subject if isinstance(subject, str) else circuit_text(subject),
                f"a result from `{method}`",
                f"{type(error).__name__}: {error}",
                f"the error raised at {place.filename}:{place.lineno}",
            ) from error

    def _send(self, batch: Batch, seed: int) -> list[Outcomes]:
        if self.has_jobs:
            return self.runner.run([batch], seed)[0]
        return self.backend.run(batch, seed)  # unchecked, so that `run` can say what is wrong

    def _routed(self, circuit: Circuit) -> Circuit:
        """Like the core, give the backend the same body object for as long as it is the same."""
        if self.route == "native":
            return circuit
        if self._last is None or self._last[0] is not circuit:
            gates = tuple(expand(circuit.operations, gates_only))
            self._last = circuit, replace(circuit, operations=gates)
        return self._last[1]

    def _miscounted(self, result: Outcomes, shots: int) -> tuple[str, str, str] | None:
        total = float(result.counts.sum())
        least = shots * _LEAST_SUCCESSFUL if self.has_jobs and self.capabilities.noisy else shots
        rounding = 1e-5 * shots if result.counts.dtype.kind == "f" else 0
        if least - rounding <= total <= shots + rounding:
            return None
        cause = "counts are rounded probabilities, or this circuit's `batch.shots` is not used"
        return f"{shots} shots", f"{total:.10g} shots", cause


class Rehearsal(Probe):
    """Prices each batch on the device and sends nothing: the reference gives the answers."""

    cost_usd = 0.0

    def _send(self, batch: Batch, seed: int) -> list[Outcomes]:
        self.cost_usd += sum(map(max, planned_prices(self.backend, batch)))
        return ReferenceBackend().run(batch, seed)


class ClosedFormProbe(ClosedFormBackend):
    """The closed form of a probe's backend, which `factor` calls in place of `run`."""

    def __init__(self, probe: Probe, backend: ClosedFormBackend) -> None:
        self._probe, self._backend = probe, backend
        self.capabilities, self.spec = probe.capabilities, f"the closed form of {probe.name}"

    def lower(self, circuit: Circuit) -> Any:
        return self._probe.lower(circuit)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        return self._probe.run(batch, seed)

    def kept_counts(
        self, step: DivideStep, directions: Array, shots: tuple[int, ...], seed: int
    ) -> Array:
        self._probe.count(shots)
        with self._probe.errors_as_failures("kept_counts", describe(step)):
            counts = np.asarray(self._backend.kept_counts(step, directions, shots, seed))
        shape = (len(directions), step.matrix.shape[0])
        if not (counts.shape == shape and counts.min() >= 0 and all(counts.sum(axis=1) <= shots)):
            expected = f"counts of shape {shape} that sum to at most {shots}"
            raise ConformanceError(describe(step), expected, counts, "`kept_counts` miscounts")
        return counts


def _malformed(result: object, circuit: Circuit) -> tuple[str, str, str] | None:
    """What was expected of the result's form, what was observed and why; None if it is sound."""
    if not isinstance(result, Outcomes):
        return "Outcomes", type(result).__name__, "`run` returns the vendor's own result"
    values, counts = result.values, result.counts
    if not (
        isinstance(values, np.ndarray)
        and isinstance(counts, np.ndarray)
        and values.shape == counts.shape == (values.size,)
        and values.dtype.kind in "iu"
        and counts.dtype.kind in "iuf"
        and (counts >= 0).all()
    ):
        expected = "two 1-D arrays of one length: integer values, and counts that are not negative"
        return expected, repr(result), "the result is not decoded; see `Outcomes.from_bits`"
    if len(stray := values[(values < 0) | (values >= (limit := 1 << len(circuit.measure.qubits)))]):
        cause = "qubits outside `measure.qubits` are read, or the integer type overflows"
        return f"outcomes from 0 to {limit - 1}", f"outcome {stray[0]}", cause
    return None
