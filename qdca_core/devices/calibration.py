"""A device's qubits, couplings and error rates, in no vendor's terms."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import median
from typing import Self, TypeAlias

from qdca_core.errors import InputError
from qdca_core.ir import Qubits

Edge: TypeAlias = tuple[int, int]
"""Two coupled qubits, the lower first."""

_WORST_USABLE_EDGE = 0.1  # vendors list dead edges too: Rigetti with an error of 0.5, IBM of 1
_GATES_PER_CX_AND_QUBIT = 2


def edge(a: int, b: int) -> Edge:
    return (a, b) if a < b else (b, a)


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """Error rates by physical qubit and edge. Gate errors are average infidelities."""

    device: str
    one_qubit_errors: Mapping[int, float] = field(repr=False)
    two_qubit_errors: Mapping[Edge, float] = field(repr=False)
    """Its keys are the device's couplings."""
    readout_errors: Mapping[int, float] = field(repr=False)
    """The mean of P(read 1 | 0) and P(read 0 | 1)."""
    readout_bias: Mapping[int, float] = field(default_factory=dict, repr=False)
    """How far P(read 0 | 1) is above that mean, where the device reports it."""
    date: str = "undated"
    nominal: bool = False
    """Typical figures for a kind of device, not measurements of each of its qubits."""

    def __post_init__(self) -> None:
        pairs = {edge(*pair): error for pair, error in self.two_qubit_errors.items()}
        object.__setattr__(self, "two_qubit_errors", pairs)
        for errors in (self.one_qubit_errors, pairs, self.readout_errors):
            if bad := [error for error in errors.values() if not 0 <= error <= 1]:
                raise InputError(f"{self.device}: an error rate of {bad[0]} is not from 0 to 1")
        named = {*self.one_qubit_errors, *self.readout_errors, *(q for e in pairs for q in e)}
        if not named or not len(named) == len(self.one_qubit_errors) == len(self.readout_errors):
            raise InputError(f"{self.device}: each qubit needs a one-qubit and a readout error")

    def __hash__(self) -> int:
        return hash((self.device, self.date))

    @classmethod
    def uniform(
        cls,
        device: str,
        qubits: Iterable[int],
        edges: Iterable[Edge] | None = None,
        *,
        one_qubit: float,
        two_qubit: float,
        readout: float,
        date: str = "undated",
    ) -> Self:
        """A nominal profile with the same errors everywhere. No `edges` means all-to-all."""
        qubits = list(qubits)
        pairs = combinations(qubits, 2) if edges is None else edges
        return cls(
            device=device,
            one_qubit_errors=dict.fromkeys(qubits, one_qubit),
            two_qubit_errors=dict.fromkeys(pairs, two_qubit),
            readout_errors=dict.fromkeys(qubits, readout),
            date=date,
            nominal=True,
        )

    @property
    def source(self) -> str:
        """Such as "nominal profile of 2026-05" or "calibration of 2026-05-05"."""
        kind = "nominal profile" if self.nominal else "calibration"
        return kind if self.date == "undated" else f"{kind} of {self.date}"

    @cached_property
    def neighbours(self) -> Mapping[int, frozenset[int]]:
        """For each qubit, those that a working edge joins it to."""
        joined: dict[int, set[int]] = {qubit: set() for qubit in sorted(self.one_qubit_errors)}
        limit = 1 if self.nominal else _WORST_USABLE_EDGE
        for (a, b), error in self.two_qubit_errors.items():
            if error <= limit:
                joined[a].add(b)
                joined[b].add(a)
        return {qubit: frozenset(others) for qubit, others in joined.items()}

    @cached_property
    def all_to_all(self) -> bool:
        return all(len(others) == len(self.neighbours) - 1 for others in self.neighbours.values())

    def edges_within(self, region: Qubits) -> list[Edge]:
        """The working edges among the physical qubits `region`, by their positions in it."""
        pairs = combinations(range(len(region)), 2)
        return [(i, j) for i, j in pairs if region[j] in self.neighbours[region[i]]]

    def pauli_error(self, qubits: Qubits) -> float:
        """The chance that a gate on `qubits` errs: (d + 1) / d times its infidelity."""
        if len(qubits) == 1:
            return min(1.5 * self.one_qubit_errors[qubits[0]], 3 / 4)
        return min(1.25 * self.two_qubit_errors[edge(*qubits)], 15 / 16)

    def cx_error(self, a: int, b: int) -> float:
        """The chance of an error in one CX and the one-qubit gates that typically go with it."""
        nearby = _GATES_PER_CX_AND_QUBIT * (self.pauli_error((a,)) + self.pauli_error((b,)))
        return min(self.pauli_error((a, b)) + nearby, 15 / 16)

    @cached_property
    def median_cx_error(self) -> float:
        return median([self.cx_error(*pair) for pair in self.two_qubit_errors] or [0.0])

    @cached_property
    def median_readout_error(self) -> float:
        return median(self.readout_errors.values())

    def readout_flips(self, qubit: int | None) -> tuple[float, float]:
        """P(read 1 | 0) and P(read 0 | 1). None stands for a qubit that the provider picks."""
        if qubit is None:
            return self.median_readout_error, self.median_readout_error
        error, bias = self.readout_errors[qubit], self.readout_bias.get(qubit, 0.0)
        return error - bias, error + bias
