"""Circuits to and from versioned JSON, exact to the last bit."""

import json
from dataclasses import fields
from typing import Any

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir import blocks, estimation, gates
from qdca_core.ir.circuit import Circuit, Measure
from qdca_core.ir.evolution import Evolution
from qdca_core.ir.spectrum import Spectrum
from qdca_core.ir.value import Value

FORMAT, VERSION = "qdca-circuit", 1

_KINDS: tuple[type[Value], ...] = (
    *gates.GATES,
    gates.Reset,
    blocks.PrepareState,
    blocks.Unitary,
    blocks.Isometry,
    blocks.Diagonal,
    blocks.QFT,
    blocks.MultiplexedRotation,
    blocks.Controlled,
    blocks.Repeat,
    Evolution,
    estimation.PhaseEstimation,
    estimation.EigenvalueRotation,
    Spectrum,
    Measure,
    Circuit,
)
_TYPES = {kind.__name__: kind for kind in _KINDS}


def to_json(circuit: Circuit) -> str:
    """The circuit as JSON text."""
    return json.dumps({"format": FORMAT, "version": VERSION, "circuit": circuit}, default=_encode)


def from_json(text: str | bytes) -> Circuit:
    """The circuit that `to_json` wrote."""
    try:
        document = json.loads(text)
        stamp = document["format"], document["version"]
        if stamp != (FORMAT, VERSION):
            raise ValueError(f"it is {stamp[0]} version {stamp[1]}")
        circuit = _decode(document["circuit"])
        if not isinstance(circuit, Circuit):
            raise TypeError(f"it holds a {type(circuit).__name__}")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"not a {FORMAT} file of version {VERSION}: {cause}") from error
    return circuit


def _encode(value: object) -> object:
    if isinstance(value, Value):
        members = {f.name: getattr(value, f.name) for f in fields(value)}
        if members.get("placement") == ():  # so an unplaced circuit's file stays as it always was
            del members["placement"]
        return {"type": type(value).__name__, **members}
    if isinstance(value, np.ndarray):
        imaginary = {"imag": value.imag.tolist()} if np.iscomplexobj(value) else {}
        return {"real": value.real.tolist(), **imaginary}
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"{type(value).__name__} is not part of the IR")


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decode, data))
    if not isinstance(data, dict):
        return data
    if "real" in data:
        real = np.array(data["real"], float)
        return real + 1j * np.array(data["imag"], float) if "imag" in data else real
    return _TYPES[data["type"]](**{k: _decode(v) for k, v in data.items() if k != "type"})
