"""Grouping programs into Braket tasks, and what each one costs."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from qdca_braket.devices.profile import (
    ACTION_BYTES,
    DEBIAS,
    PROGRAM,
    PROGRAM_SET,
    SIMULATOR_BASE_MINUTES,
    Profile,
)
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import Task, TooLargeError

# A simulator bills by the minute and cannot be told when to stop. A circuit is charged to the cap
# as a base time plus its amplitude updates at this rate, some 25 times below the one that AWS
# documents for SV1, and as no more than the time after which AWS ends it.
_UPDATES_PER_MINUTE = 6e9
_LONGEST_HOURS, _LONGEST_HOURS_WHEN_WIDE, _WIDE_QUBITS = 6, 11, 32

_PARAMETERS = {
    "ionq": "ionq.ionq_device_parameters",
    "rigetti": "rigetti.rigetti_device_parameters",
}
_OTHER_PARAMETERS = "simulators.gate_model_simulator_device_parameters"


def plan_tasks(
    profile: Profile, programs: Sequence[Program], shots: Sequence[int], *, debias: bool
) -> Iterator[Task]:
    """A task's payload is its programs, the shots of each, and its request."""
    waiting = profile.capabilities.groups(shots)[::-1]
    while waiting:
        positions = waiting.pop()
        members, each = [programs[k] for k in positions], shots[positions[0]]
        fields = request(profile, members, each, debias=debias)
        if (size := len(fields["action"])) <= ACTION_BYTES:
            memo = {"version": 1, "shots": each, "measured": [list(p.measured) for p in members]}
            yield Task(positions, (members, each, fields), task_cost(profile, members, each), memo)
        elif half := len(positions) // 2:
            step = -(-len(positions) // 2) if half * each >= profile.min_set_shots else 1
            waiting += [positions[k : k + step] for k in range(0, len(positions), step)][::-1]
        else:
            raise TooLargeError(f"the circuit takes {size:,} bytes and Braket {ACTION_BYTES:,}")


def task_cost(profile: Profile, programs: Sequence[Program], shots: int) -> float:
    """In US dollars, for `shots` of each program."""
    cost = profile.capabilities.cost(1, shots * len(programs))
    for program in () if profile.is_qpu else programs:
        width, per_qubit = len(program.qubits), 4 if profile.name == "amazon/dm1" else 2
        minutes = len(program.gates) * per_qubit**width / _UPDATES_PER_MINUTE
        hours = _LONGEST_HOURS_WHEN_WIDE if width >= _WIDE_QUBITS else _LONGEST_HOURS
        cost += profile.price_per_minute * min(minutes, 60 * hours - SIMULATOR_BASE_MINUTES)
    return cost


def request(
    profile: Profile, programs: Sequence[Program], shots: int, *, debias: bool = False
) -> dict[str, Any]:
    """The fields of CreateQuantumTask that the SDK would fill in for these circuits."""
    actions = [_schema(PROGRAM, source=program.to_qasm(), inputs={}) for program in programs]
    if len(programs) > 1:
        action = _schema(PROGRAM_SET, programs=actions)
        return {"action": json.dumps(action), "shots": shots * len(programs)}
    paradigm = _schema(
        "braket.device_schema.gate_model_parameters",
        qubitCount=len(programs[0].qubits),
        disableQubitRewiring=False,
    )
    name = f"braket.device_schema.{_PARAMETERS.get(profile.provider, _OTHER_PARAMETERS)}"
    mitigation = {"errorMitigation": [{"type": DEBIAS}]} if debias else {}
    parameters = json.dumps(_schema(name, paradigmParameters=paradigm, **mitigation))
    return {"action": json.dumps(actions[0]), "shots": shots, "deviceParameters": parameters}


def _schema(name: str, **fields: object) -> dict[str, object]:
    return {"braketSchemaHeader": {"name": name, "version": "1"}, **fields}
