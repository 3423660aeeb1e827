"""What we need to know about a device, and reading it from Braket's capability JSON."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from qdca_core.api.plugin import Calibration, Capabilities, Edge, InputError, edge

PROGRAM = "braket.ir.openqasm.program"
PROGRAM_SET = "braket.ir.openqasm.program_set"
DEBIAS = "braket.device_schema.error_mitigation.debias.Debias"

# Braket's API reports neither the fee for a QPU task nor a provider's limit on gates.
TASK_FEE = 0.30
GATE_LIMITS = {"ionq": 2_000, "rigetti": 20_000}
DEFAULT_GATE_LIMIT = 100_000  # ours, where none is known: about 3 MB of OpenQASM

# From the developer guide's quotas, which some capability files overstate.
SHOT_LIMITS = {"amazon/sv1": 50_000, "amazon/dm1": 50_000, "iqm/Emerald": 20_000}
ACTION_BYTES = 5_000_000
SIMULATOR_BASE_MINUTES = 0.25  # the least that a circuit on SV1 or DM1 counts as
_NOISY_SHOT_CEILING = 100_000


def is_qpu(arn: str) -> bool:
    return "/qpu/" in arn


def short_name(arn: str) -> str:
    return arn.split("/", 2)[2]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One device on one date."""

    arn: str
    qubits: tuple[int, ...]
    edges: frozenset[Edge] | None
    """None if every pair of qubits is coupled."""
    supported_gates: frozenset[str]
    native_gates: frozenset[str] = frozenset()
    calibration: Calibration | None = None
    shots: tuple[int, int]
    price_per_shot: float = 0.0
    price_per_minute: float = 0.0
    set_circuits: int = 1
    """How many circuits one program set holds; 1 if the device takes none."""
    set_shots: int = 0
    min_set_shots: int = 0
    debias_shots: int | None = None
    """The fewest shots that debiasing takes, where the device has it."""

    @property
    def name(self) -> str:
        return short_name(self.arn)

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_qpu(self) -> bool:
        return is_qpu(self.arn)

    @cached_property
    def capabilities(self) -> Capabilities:
        """Those of the device itself, prices included."""
        # A simulator bills each circuit's time, so sharing a task saves nothing there.
        qpu, simulator_fee = self.is_qpu, SIMULATOR_BASE_MINUTES * self.price_per_minute
        return Capabilities(
            noisy=qpu,
            seedable=False,
            max_qubits=len(self.qubits),
            min_shots=self.shots[0],
            max_shots=self.shots[1],
            shot_ceiling=_NOISY_SHOT_CEILING if qpu else Capabilities.shot_ceiling,
            cost_per_task=TASK_FEE if qpu else simulator_fee,
            cost_per_shot=self.price_per_shot,
            circuits_per_task=max(1, self.set_circuits) if qpu else 1,
            shots_per_task=self.set_shots or None,
            min_shots_per_task=self.min_set_shots,
            mixed_tasks=True,
        )

    def debiased(self) -> "Profile":
        """Its limits with debiasing, which a program set has no way to ask for."""
        if self.debias_shots is None:
            raise InputError(f"{self.name} offers no debiasing; IonQ's devices do")
        return replace(self, shots=(self.debias_shots, self.shots[1]), set_circuits=1)

    def coupled(self, a: int, b: int) -> bool:
        return self.edges is None or edge(a, b) in self.edges


def parse_capabilities(arn: str, text: str | bytes) -> Profile:
    """The profile in a `deviceCapabilities` document, or a ValueError that says what is wrong."""
    try:
        document = _unquoted(json.loads(text))
        inner = document.get("deviceCapabilities", document)  # a whole GetDevice reply
        return _profile(arn, _unquoted(inner))
    except KeyError as error:
        raise ValueError(f"it has no {error}") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"it is not laid out as Braket's capabilities are ({error})") from error


def _unquoted(value: Any) -> Any:
    """AWS hands out the document as a JSON string, and some files keep it so."""
    return json.loads(value) if isinstance(value, str) else value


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
    schemes = (document.get("provider") or {}).get("errorMitigation") or {}
    return Profile(
        arn=arn,
        qubits=tuple(qubits),
        edges=edges,
        supported_gates=frozenset(g.lower() for g in actions[PROGRAM]["supportedOperations"]),
        native_gates=frozenset(g.lower() for g in paradigm.get("nativeGateSet") or ()),
        calibration=_calibration(arn, document, qubits, sorted(edges or combinations(qubits, 2))),
        shots=(max(1, int(least)), min(int(most), SHOT_LIMITS.get(short_name(arn), int(most)))),
        price_per_shot=price if unit == "shot" else 0.0,
        price_per_minute=price if unit == "minute" else 0.0,
        set_circuits=int(sets["maximumExecutables"]),
        set_shots=int(sets["maximumTotalShots"]),
        min_set_shots=int(sets.get("minimumTotalShots") or 0),
        debias_shots=int(schemes[DEBIAS]["minimumShots"]) if DEBIAS in schemes else None,
    )


def _topology(paradigm: dict[str, Any]) -> tuple[list[int], frozenset[Edge] | None]:
    connectivity = paradigm.get("connectivity") or {"fullyConnected": True}
    graph = connectivity.get("connectivityGraph") or {}
    edges = frozenset(edge(int(a), int(b)) for a, others in graph.items() for b in others)
    qubits = sorted({q for pair in edges for q in pair}) or list(range(paradigm["qubitCount"]))
    return qubits, None if connectivity["fullyConnected"] else edges


def _calibration(
    arn: str, document: dict[str, Any], qubits: list[int], edges: list[Edge]
) -> Calibration | None:
    """Each provider has its own layout; the choice among figures is that of Braket's emulator."""
    date = str(document["service"].get("updatedAt") or "undated")[:10]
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
    if means := (document.get("provider") or {}).get("fidelity"):  # IonQ
        one, two, spam = (_infidelity(means[key]["mean"]) for key in ("1Q", "2Q", "spam"))
        gate, readouts = dict.fromkeys(qubits, one), dict.fromkeys(qubits, spam)
        pair = dict.fromkeys(edges, two)
    if not (pair := {e: pair[e] for e in edges if e in pair and gate.keys() >= set(e)}):
        return None
    return Calibration(
        device=short_name(arn),
        one_qubit_errors=gate,
        two_qubit_errors=pair,
        readout_errors=readouts,
        date=date,
    )


def _infidelity(fidelity: float) -> float:
    if not 0 <= fidelity <= 1:
        raise ValueError(f"it holds a fidelity of {fidelity}, which is not between 0 and 1")
    return 1 - fidelity
