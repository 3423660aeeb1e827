"""What we need to know about a device, and reading it from Braket's capability JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

Edge: TypeAlias = tuple[int, int]
"""Two coupled qubits, the lower first."""

PROGRAM = "braket.ir.openqasm.program"
PROGRAM_SET = "braket.ir.openqasm.program_set"

# Braket's API reports neither the fee for a QPU task nor a provider's limit on gates.
TASK_FEE = 0.30
GATE_LIMITS = {"ionq": 2_000, "rigetti": 20_000}
DEFAULT_GATE_LIMIT = 100_000  # ours, where none is known: about 3 MB of OpenQASM

_GATES_PER_CX_AND_QUBIT = 2


def is_qpu(arn: str) -> bool:
    return "/qpu/" in arn


def edge(a: int, b: int) -> Edge:
    return (a, b) if a < b else (b, a)


@dataclass(frozen=True)
class Errors:
    """Average infidelities by physical qubit and edge. Those with no calibration are left out."""

    gate: Mapping[int, float]
    readout: Mapping[int, float]
    pair: Mapping[Edge, float]

    @classmethod
    def uniform(
        cls, qubits: list[int], edges: list[Edge], gate: float, pair: float, readout: float
    ) -> "Errors":
        return cls(
            dict.fromkeys(qubits, gate), dict.fromkeys(qubits, readout), dict.fromkeys(edges, pair)
        )

    # The chance of an error, as opposed to the infidelity: 3/2 and 5/4 as in Braket's emulator.
    def after_gate(self, qubit: int) -> float:
        return min(1.5 * self.gate[qubit], 3 / 4)

    def after_pair(self, a: int, b: int) -> float:
        return min(1.25 * self.pair[edge(a, b)], 15 / 16)

    def per_cx(self, a: int, b: int) -> float:
        """The chance of an error in one CX and the one-qubit gates that typically go with it."""
        nearby = _GATES_PER_CX_AND_QUBIT * (self.after_gate(a) + self.after_gate(b))
        return min(self.after_pair(a, b) + nearby, 15 / 16)


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One device on one date."""

    arn: str
    date: str
    qubits: tuple[int, ...]
    edges: frozenset[Edge] | None
    """None if every pair of qubits is coupled."""
    supported_gates: frozenset[str]
    native_gates: frozenset[str] = frozenset()
    errors: Errors | None = None
    shots: tuple[int, int]
    price_per_shot: float = 0.0
    price_per_minute: float = 0.0
    set_circuits: int = 1
    """How many circuits one program set holds; 1 if the device takes none."""
    set_shots: int = 0

    @property
    def name(self) -> str:
        return self.arn.split("/", 2)[2]

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_qpu(self) -> bool:
        return is_qpu(self.arn)

    def coupled(self, a: int, b: int) -> bool:
        return self.edges is None or edge(a, b) in self.edges


def parse_capabilities(arn: str, text: str | bytes) -> Profile:
    """The profile in a `deviceCapabilities` document, or a ValueError that says what is wrong."""
    try:
        document = json.loads(text)
        inner = document.get("deviceCapabilities", document)  # a whole GetDevice reply
        return _profile(arn, json.loads(inner) if isinstance(inner, str) else inner)
    except KeyError as error:
        raise ValueError(f"it has no {error}") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"it is not laid out as Braket's capabilities are ({error})") from error


def _profile(arn: str, document: dict[str, Any]) -> Profile:
    service, actions, paradigm = document["service"], document["action"], document["paradigm"]
    if PROGRAM not in actions:
        raise ValueError("the device does not run gate circuits")
    provider, described = arn.split("/")[2], document["braketSchemaHeader"]["name"].split(".")[2]
    if described != provider and {described, provider} & {"ionq", "rigetti", "iqm", "aqt"}:
        raise ValueError(f"it describes a device from {described}, not from {provider}")
    price, unit = float(service["deviceCost"]["price"]), service["deviceCost"]["unit"]
    if unit not in ("shot", "minute") or not 0 <= price < float("inf"):
        raise ValueError(f"a price of {price} per {unit} cannot be held to max_cost")
    qubits, edges = _topology(paradigm)
    least, most = service["shotsRange"]
    sets = actions.get(PROGRAM_SET) or {"maximumExecutables": 1, "maximumTotalShots": 0}
    return Profile(
        arn=arn,
        date=str(service.get("updatedAt") or "undated")[:10],
        qubits=tuple(qubits),
        edges=edges,
        supported_gates=frozenset(g.lower() for g in actions[PROGRAM]["supportedOperations"]),
        native_gates=frozenset(g.lower() for g in paradigm.get("nativeGateSet") or ()),
        errors=_errors(document, qubits, sorted(edges or combinations(qubits, 2))),
        shots=(max(1, int(least)), int(most)),
        price_per_shot=price if unit == "shot" else 0.0,
        price_per_minute=price if unit == "minute" else 0.0,
        set_circuits=int(sets["maximumExecutables"]),
        set_shots=int(sets["maximumTotalShots"]),
    )


def _topology(paradigm: dict[str, Any]) -> tuple[list[int], frozenset[Edge] | None]:
    connectivity = paradigm.get("connectivity") or {"fullyConnected": True}
    graph = connectivity.get("connectivityGraph") or {}
    edges = frozenset(edge(int(a), int(b)) for a, others in graph.items() for b in others)
    qubits = sorted({q for pair in edges for q in pair}) or list(range(paradigm["qubitCount"]))
    return qubits, None if connectivity["fullyConnected"] else edges


def _errors(document: dict[str, Any], qubits: list[int], edges: list[Edge]) -> Errors | None:
    """Each provider has its own layout; the choice among figures is that of Braket's emulator."""
    if means := (document.get("provider") or {}).get("fidelity"):  # IonQ
        one, two, readout = (_infidelity(means[key]["mean"]) for key in ("1Q", "2Q", "spam"))
        return Errors.uniform(qubits, edges, one, two, readout)
    standard = document.get("standardized") or {}
    gate, readouts = {}, {}
    for label, properties in (standard.get("oneQubitProperties") or {}).items():
        found = {f["fidelityType"]["name"]: f for f in properties["oneQubitFidelity"]}
        benchmark = found.get("RANDOMIZED_BENCHMARKING") or found.get(
            "SIMULTANEOUS_RANDOMIZED_BENCHMARKING"
        )
        reading = found.get("READOUT") or next(iter(standard.get("readoutFidelity") or ()), None)
        if benchmark and reading:
            gate[int(label)] = _infidelity(benchmark["fidelity"])
            readouts[int(label)] = _infidelity(reading["fidelity"])
    pair = {}
    if overall := standard.get("twoQubitGateFidelity"):  # AQT
        pair = dict.fromkeys(edges, _infidelity(overall[0]["fidelity"]))
    native = {name.lower() for name in document["paradigm"].get("nativeGateSet") or ()}
    for label, properties in (standard.get("twoQubitProperties") or {}).items():
        for figure in properties["twoQubitGateFidelity"]:
            if figure["gateName"].lower() in native:
                pair[edge(*map(int, label.split("-")))] = _infidelity(figure["fidelity"])
    pair = {e: pair[e] for e in edges if e in pair and gate.keys() >= set(e)}
    return Errors(gate, readouts, pair) if pair else None


def _infidelity(fidelity: float) -> float:
    if not 0 <= fidelity <= 1:
        raise ValueError(f"it holds a fidelity of {fidelity}, which is not between 0 and 1")
    return 1 - fidelity
