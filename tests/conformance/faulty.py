"""Backends that are right but for one fault."""

from dataclasses import replace
from math import pi

import numpy as np

from qdca_core import ir
from qdca_core.api.plugin import Backend, Capabilities, Outcomes, draw_outcomes, expand
from qdca_core.backends.reference import final_probabilities, final_states


class Sound(Backend):
    """A correct backend, with seams through which a subclass can go wrong."""

    native = ()

    def __init__(self, **declared):
        self.capabilities = Capabilities(**{"exact_states": True, "reset": True, **declared})

    def accepts(self, operation):
        return super().accepts(operation) or isinstance(operation, self.native)

    def lower(self, circuit):
        emitted = [self.emit(op) for op in expand(circuit.operations, self.accepts)]
        return replace(circuit, operations=tuple(op for op in emitted if op is not None))

    def emit(self, operation):
        return operation

    def load(self, batch):
        return replace(batch, body=self.lower(batch.body))

    def states(self, batch):
        return final_states(self.load(batch))

    def probabilities(self, batch):
        return final_probabilities(batch)

    def run(self, batch, seed):
        batch, rng = self.load(batch), np.random.default_rng(seed)
        return [
            draw_outcomes(chances, batch.body.measure.qubits, shots, rng)
            for chances, shots in zip(self.probabilities(batch), batch.shots, strict=True)
        ]


def emitting(kinds, fault):
    """A backend that accepts `kinds` of operation, and runs `fault(operation)` in their place."""

    class Emitting(Sound):
        native = kinds

        def emit(self, operation):
            return fault(operation) if isinstance(operation, kinds) else operation

    return Emitting


def loading(fault):
    """A backend that runs `fault(batch)`."""

    class Loading(Sound):
        def load(self, batch):
            return fault(super().load(batch))

    return Loading


def returning(fault):
    """A backend whose `states` are right, and whose `run` returns `fault(outcomes)`."""

    class Returning(Sound):
        def run(self, batch, seed):
            return [fault(outcomes) for outcomes in super().run(batch, seed)]

    return Returning


def seeded(fault):
    class Seeded(Sound):
        def run(self, batch, seed):
            return super().run(batch, fault(seed))

    return Seeded


def raising(error):
    class Raising(Sound):
        def load(self, batch):
            raise error

    return Raising


def depolarised(strength, base=Sound):
    class Depolarised(base):
        def probabilities(self, batch):
            ideal = super().probabilities(batch)
            return (1 - strength) * ideal + strength / ideal.shape[1]

    return Depolarised


def measuring(fault):
    def remeasured(batch):
        measure = ir.Measure(tuple(fault(batch.body.measure.qubits, batch.body)))
        return replace(batch, body=replace(batch.body, measure=measure))

    return loading(remeasured)


def scaled(factor):
    return emitting((ir.RY, ir.RZ), lambda gate: replace(gate, angle=gate.angle * factor))


def touched(qubits, body):
    return [q for q in qubits if any(q in op.qubits for op in body.operations)]


def without_the_hundredth(batch):
    operations = batch.body.operations
    return replace(batch, body=replace(batch.body, operations=operations[:99] + operations[100:]))


def special_unitary(controlled):
    if not isinstance(block := controlled.operation, ir.Unitary):
        return controlled
    root = complex(np.linalg.det(block.matrix)) ** (1 / len(block.matrix))
    return replace(controlled, operation=replace(block, matrix=block.matrix / root))


def nearly_scalar_as_scalar(controlled):
    if not isinstance(block := controlled.operation, ir.Unitary):
        return controlled
    scalar = np.exp(1j * np.angle(block.matrix[0, 0])) * np.eye(len(block.matrix))
    close = np.allclose(block.matrix, scalar, atol=1e-4)
    return replace(controlled, operation=replace(block, matrix=scalar)) if close else controlled


def without_swaps(qft):
    a, b = qft.targets[0], qft.targets[-1]
    swap = (ir.CX(a, b), ir.CX(b, a), ir.CX(a, b)) if a != b else ()
    return ir.Repeat((*swap, qft) if qft.adjoint else (qft, *swap), 1)


def misread(gate):
    """Reads 1e-10 as 1 * e - 10."""
    mantissa, _, exponent = repr(float(gate.angle)).partition("e")
    return replace(gate, angle=float(mantissa) * np.e + int(exponent)) if exponent else gate


class RoundedProbabilities(Sound):
    def run(self, batch, seed):
        many = super().run(replace(batch, shots=(10**12,) * len(batch)), seed)
        return [
            Outcomes(o.values, np.rint(o.counts / 10**12 * shots).astype(int))
            for o, shots in zip(many, batch.shots, strict=True)
        ]


class SeedPerCircuit(Sound):
    def run(self, batch, seed):
        return [Sound.run(self, batch[k : k + 1], seed)[0] for k in range(len(batch))]


class StaleBatch(Sound):
    """Remembers results by body alone."""

    last = None

    def load(self, batch):
        if self.last is None or self.last.body is not batch.body:
            self.last = batch
        states = np.resize(self.last.states, batch.states.shape)
        return super().load(replace(batch, states=states))


class PassesOverUnknown(Sound):
    def lower(self, circuit):
        known = [op for op in circuit.operations if type(op).__name__ in ir.__all__]
        return super().lower(replace(circuit, operations=tuple(known)))


class LowersNothing(Sound):
    def lower(self, circuit):
        return None


class LacksGlobalPhase(Sound):
    def accepts(self, operation):
        return super().accepts(operation) and not isinstance(operation, ir.GlobalPhase)


class NamesAModule(Sound):
    packages = ("qdca_core.backends",)


def mirrored(block):
    return replace(block, targets=block.targets[::-1])


def negated_time(block):
    return replace(block, time=-block.time)


# Each fault, and a check that must reject it with exact states and without.
FAULTS = {
    "reversed bits": (measuring(lambda qubits, body: qubits[::-1]), "contract.bit_order"),
    "sorted measurement": (measuring(lambda qs, body: sorted(qs)), "contract.measured_qubits"),
    "every qubit measured": (
        measuring(lambda qubits, body: range(body.num_qubits)),
        "contract.measured_qubits",
    ),
    "dropped idle qubit": (measuring(touched), "contract.idle_qubits"),
    "outcomes in a byte": (
        returning(lambda o: replace(o, values=o.values.astype(np.uint8))),
        "contract.wide_outcomes",
    ),
    "batch out of order": (
        loading(lambda batch: replace(batch, states=batch.states[::-1])),
        "contract.batch_order",
    ),
    "first direction reused": (
        loading(lambda batch: replace(batch, states=batch.states[[0] * len(batch)])),
        "contract.batch_order",
    ),
    "earlier batch reused": (StaleBatch, "contract.batch_order"),
    "last result missing": (loading(lambda batch: batch[:-1]), "contract.batch_order"),
    "mirrored inputs": (
        loading(lambda batch: replace(batch, inputs=batch.inputs[::-1])),
        "contract.batch_inputs",
    ),
    "input signs lost": (
        loading(lambda batch: replace(batch, states=np.abs(batch.states))),
        "contract.batch_inputs",
    ),
    "wrong shot total": (
        loading(lambda batch: replace(batch, shots=tuple(s + 1 for s in batch.shots))),
        "contract.shot_totals",
    ),
    "first shots reused": (
        loading(lambda batch: replace(batch, shots=batch.shots[:1] * len(batch))),
        "contract.shot_totals",
    ),
    "rounded probabilities": (RoundedProbabilities, "contract.shot_totals"),
    "ignored seed": (seeded(lambda seed: None), "contract.same_seed"),
    "seed 0 taken for none": (seeded(lambda seed: seed or None), "contract.same_seed"),
    "fixed seed": (seeded(lambda seed: 7), "contract.fresh_samples"),
    "one seed for each circuit": (SeedPerCircuit, "contract.fresh_samples"),
    "always raising": (raising(RuntimeError("no licence")), "contract.bit_order"),
    "raw vendor result": (returning(lambda o: {"001": 5}), "contract.bit_order"),
    "bit strings": (
        returning(lambda o: replace(o, values=o.values.astype(str))),
        "contract.bit_order",
    ),
    "uniform noise": (depolarised(1), "contract.bit_order"),
    "1% undeclared noise": (depolarised(0.01), "contract.bit_order"),
    "unknown operation ignored": (PassesOverUnknown, "contract.unknown_operation"),
    "nothing lowered": (LowersNothing, "contract.lower"),
    "a gate is missing": (LacksGlobalPhase, "contract.accepted_gates"),
    "package not installed": (NamesAModule, "contract.packages"),
    "Y for X": (emitting(ir.X, lambda op: ir.RY(op.target, pi)), "gates.x"),
    "RY for H": (emitting(ir.H, lambda op: ir.RY(op.target, pi / 2)), "gates.h"),
    "turns for radians": (scaled(2 * pi), "gates.ry"),
    "negated RY": (emitting(ir.RY, ir.RY.inverse), "gates.ry"),
    "halved RZ": (emitting(ir.RZ, lambda op: replace(op, angle=op.angle / 2)), "gates.rz"),
    "swapped control": (emitting(ir.CX, lambda op: ir.CX(op.target, op.control)), "gates.cx"),
    "phase on one qubit": (
        emitting(ir.GlobalPhase, lambda op: ir.RZ(0, op.angle)),
        "gates.global_phase",
    ),
    "misread exponent": (emitting(ir.RZ, misread), "gates.tiny_angles"),
    "1% angle error": (scaled(1.01), "gates.repeated_angles"),
    "0.1% angle error": (scaled(0.999), "gates.repeated_angles"),
    "dropped operation": (loading(without_the_hundredth), "gates.long_sequence"),
    "dropped reset": (emitting(ir.Reset, lambda op: None), "gates.reset"),
    "dropped scratch reset": (emitting(ir.Reset, lambda op: None), "blocks.swap_evolution"),
    "mirrored preparation": (emitting(ir.PrepareState, mirrored), "blocks.prepare_state"),
    "transposed unitary": (
        emitting(ir.Unitary, lambda op: replace(op, matrix=op.matrix.T)),
        "blocks.unitary",
    ),
    "phase lost under control": (emitting(ir.Controlled, special_unitary), "blocks.unitary"),
    "iI read as I": (emitting(ir.Controlled, special_unitary), "blocks.near_degenerate_unitary"),
    "controlled phase dropped": (
        emitting(ir.Controlled, lambda op: op if op.operation.qubits else None),
        "blocks.controlled_gates",
    ),
    "isometry not inverted": (
        emitting(ir.Isometry, lambda op: replace(op, adjoint=False)),
        "blocks.isometry",
    ),
    "1% phase error": (
        emitting(ir.Diagonal, lambda op: replace(op, phases=op.phases * 1.01)),
        "blocks.diagonal",
    ),
    "missing QFT swaps": (emitting(ir.QFT, without_swaps), "blocks.qft"),
    "1% multiplexed error": (
        emitting(ir.MultiplexedRotation, lambda op: replace(op, angles=op.angles * 1.01)),
        "blocks.multiplexed_rotation",
    ),
    "repeats at least once": (
        emitting(ir.Repeat, lambda op: replace(op, count=op.count or 1)),
        "blocks.repeat",
    ),
    "wrong evolution sign": (emitting(ir.Evolution, negated_time), "blocks.exact_evolution"),
    "wrong swap sign": (emitting(ir.Evolution, negated_time), "blocks.swap_evolution"),
    "1% time error": (
        emitting(ir.Evolution, lambda op: replace(op, time=op.time * 1.01)),
        "blocks.exact_evolution",
    ),
    "Trotter run exactly": (
        emitting(ir.Evolution, lambda op: ir.Evolution(op.targets, op.matrix, op.time)),
        "blocks.trotter_evolution",
    ),
    "offset ignored": (
        emitting(ir.PhaseEstimation, lambda op: replace(op, offset=0)),
        "blocks.phase_estimation",
    ),
    "table signs lost": (
        emitting(ir.EigenvalueRotation, lambda op: replace(op, table=np.abs(op.table))),
        "blocks.eigenvalue_rotation",
    ),
}
