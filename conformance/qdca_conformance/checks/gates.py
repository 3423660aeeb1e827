"""Tier `gates`: each gate alone, then the faults that only show in long sequences."""

from math import pi

from qdca_conformance.inputs import mixer
from qdca_conformance.trial import Trial
from qdca_core.ir import CX, RY, RZ, Batch, Circuit, GlobalPhase, H, Operation, Reset, X

_ANGLE = "the angle is in turns or half turns, not radians, or is halved, doubled or negated"


def check_x(trial: Trial) -> None:
    """X flips a bit, and leaves |+> as it is."""
    trial.verify_operations(2, X(0), H(1), X(1), H(1), cause="X is emitted as another gate")


def check_h(trial: Trial) -> None:
    """H makes an even superposition, and undoes itself."""
    trial.verify_operations(2, H(0), X(1), H(1), H(1), cause="H is emitted as another gate")


def check_ry(trial: Trial) -> None:
    """RY by small and negative angles, and by more than a turn, which negates the state."""
    trial.verify_operations(1, RY(0, pi), cause=_ANGLE)
    trial.verify_operations(3, RY(0, 0.3), H(1), RY(1, -1.4), RY(2, 7.5), cause=_ANGLE)


def check_rz(trial: Trial) -> None:
    """RZ likewise, between Hadamards."""
    cause = f"{_ANGLE}, or RZ is emitted as a phase gate"
    trial.verify_operations(1, H(0), RZ(0, pi), H(0), cause=cause)
    turns = (RZ(0, 0.3), RZ(1, -1.4), RZ(2, 7.5))
    trial.verify_operations(3, *map(H, range(3)), *turns, *map(H, range(3)), cause=cause)


def check_cx(trial: Trial) -> None:
    """CX in both directions, on basis states and on superpositions."""
    cause = "control and target are swapped, or CX is emitted as another gate"
    trial.verify_operations(3, X(0), CX(0, 2), CX(1, 0), cause=cause)
    before, after = mixer(trial.inputs, 3), mixer(trial.inputs, 3)
    trial.verify_operations(3, *before, CX(2, 0), CX(0, 1), *after, cause=cause)


def check_global_phase(trial: Trial) -> None:
    """GlobalPhase(a) multiplies the state by exp(+ia), and changes no outcome."""
    cause = "GlobalPhase is dropped, negated, or applied to one qubit"
    trial.verify_operations(2, GlobalPhase(0.7), H(0), GlobalPhase(1.6), H(0), X(1), cause=cause)


def check_tiny_angles(trial: Trial) -> None:
    """Angles that print with an exponent survive any text form."""
    cause = "an angle such as 1e-10 is misread from text, or rounded away"
    turns = (RZ(0, 1e-10), RY(1, -1e-7), RZ(0, 2.5e-5), RY(1, 0.0))
    trial.verify_operations(2, H(0), *turns, H(0), cause=cause)


def check_repeated_angles(trial: Trial) -> None:
    """Whole turns in many steps, where an error of 1% grows to half a turn."""
    cause = "angles are slightly off: rounded, scaled, or converted with a short value of pi"
    qubits = [0] * 100 + [1] * 20  # two lengths, so that no one error is whole turns in both
    trial.verify_operations(2, *(RY(qubit, 0.9 * pi) for qubit in qubits), cause=cause)
    turns = (RZ(qubit, 0.9 * pi) for qubit in qubits)
    trial.verify_operations(2, H(0), H(1), *turns, H(0), H(1), cause=cause)


def check_long_sequence(trial: Trial) -> None:
    """Every gate of a long circuit is applied, once and in order."""
    operations: list[Operation] = []
    for _ in range(16):
        control, target, other = trial.inputs.permutation(3).tolist()
        operations += [*mixer(trial.inputs, 3), CX(control, target), H(other), X(control)]
    trial.verify_operations(3, *operations, cause="operations are dropped, merged or reordered")


def check_reset(trial: Trial) -> None:
    """Reset clears a qubit for reuse, and leaves its entangled partner mixed."""
    trial.needs(reset=True)
    entangled = (RY(0, 1.0), CX(0, 1), Reset(0), H(1), X(2), Reset(2), X(2))
    cause = "Reset is dropped, post-selects, or is sampled once for all the shots"
    trial.verify(Batch.single(Circuit.measuring_all(3, *entangled)), cause, pure=False)
    circuit = Circuit.measuring_all(2, H(0), CX(0, 1), Reset(0))
    trial.verify(Batch.single(circuit), cause, pure=False)
