"""The base of every IR value: frozen, compared by content, holding read-only arrays."""

from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Qubits: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    """A frozen dataclass whose equality sees through array fields."""

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(self) is type(other)
            and all(_same(getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        )

    def __hash__(self) -> int:
        values = (getattr(self, f.name) for f in fields(self))
        return hash((type(self), *(v.shape if isinstance(v, np.ndarray) else v for v in values)))

    def _freeze(self, name: str) -> Array:
        """Make the field `name` a read-only float64 or complex128 array, by a copy if need be."""
        array = np.asarray(getattr(self, name))
        dtype = np.complex128 if np.iscomplexobj(array) else np.float64
        if array.flags.writeable or array.dtype != dtype:
            array = array.astype(dtype)
            array.flags.writeable = False
        object.__setattr__(self, name, array)
        return array


def qubits_for(size: int) -> int:
    """How many qubits index `size` items; at least one."""
    return max(1, (size - 1).bit_length())


def padded(array: Array, length: int) -> Array:
    """`array` with zeros appended along its first axis up to `length`."""
    result = np.zeros((length, *array.shape[1:]), array.dtype)
    result[: len(array)] = array
    return result


def _same(a: object, b: object) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a is b or np.array_equal(a, b)
    return a == b
