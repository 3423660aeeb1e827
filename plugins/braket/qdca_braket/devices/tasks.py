"""Grouping programs into Braket tasks, and what each one costs."""

import json
from collections.abc import Sequence
from typing import Any

from qdca_braket.devices.profile import PROGRAM, PROGRAM_SET, SIMULATOR_BASE_MINUTES, Profile
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import Task

# A simulator bills by the minute and cannot be told when to stop. A circuit is charged to the cap
# as a base time plus its amplitude updates at this rate, some 25 times below the one that AWS
# documents for SV1, and a task as no more than the time after which AWS ends it.
_UPDATES_PER_MINUTE = 6e9
_LONGEST_MINUTES = 360

_PARAMETERS = {
    "ionq": "ionq.ionq_device_parameters",
    "rigetti": "rigetti.rigetti_device_parameters",
}
_OTHER_PARAMETERS = "simulators.gate_model_simulator_device_parameters"


def plan_tasks(profile: Profile, programs: Sequence[Program], shots: Sequence[int]) -> list[Task]:
    tasks = []
    for positions in profile.capabilities.tariff.groups(shots):
        members, each = [programs[k] for k in positions], shots[positions[0]]
        memo = {"version": 1, "shots": each, "measured": [list(p.measured) for p in members]}
        payload = members, each
        tasks.append(Task(positions, payload, task_cost(profile, members, each), memo))
    return tasks


def task_cost(profile: Profile, programs: Sequence[Program], shots: int) -> float:
    """In US dollars, for `shots` of each program."""
    per_qubit = 4 if profile.name == "amazon/dm1" else 2
    updates = sum(len(p.gates) * per_qubit ** len(p.qubits) for p in programs)
    minutes = min(updates / _UPDATES_PER_MINUTE, _LONGEST_MINUTES - SIMULATOR_BASE_MINUTES)
    return profile.capabilities.cost(1, shots * len(programs)) + profile.price_per_minute * minutes


def request(profile: Profile, programs: Sequence[Program], shots: int) -> dict[str, Any]:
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
    parameters = json.dumps(_schema(name, paradigmParameters=paradigm))
    return {"action": json.dumps(actions[0]), "shots": shots, "deviceParameters": parameters}


def _schema(name: str, **fields: object) -> dict[str, object]:
    return {"braketSchemaHeader": {"name": name, "version": "1"}, **fields}
