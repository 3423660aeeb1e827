"""Choosing among the named arrays of one file."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset, axis_labels
from qdca_core.io.limits import describe_shape

_MAX_LISTED = 20
_WAVELENGTHS = re.compile(r"wave?l|^wv?l$|^lambda$|wavenum|axisscale$", re.IGNORECASE)


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    kind: str
    numeric: bool

    @property
    def is_matrix(self) -> bool:
        return self.numeric and sum(side > 1 for side in self.shape) >= 2


Variables = Mapping[str, Variable]
Loader = Callable[[str], Any]


def holds(variables: Variables, name: str, count: int) -> bool:
    """Whether `name` is a vector of `count` numbers."""
    found = variables.get(name)
    return bool(found and found.numeric and not found.is_matrix and math.prod(found.shape) == count)


def with_wavelengths(
    dataset: Dataset, variables: Variables, load: Loader, transpose: bool
) -> Dataset:
    """They label what will be the columns, once --transpose is applied."""
    for name in filter(_WAVELENGTHS.search, variables):
        if holds(variables, name, dataset.values.shape[not transpose]):
            labels = axis_labels(load(name).ravel())
            if transpose:
                return replace(dataset, row_labels=labels)
            return replace(dataset, column_labels=labels, wavelength_unit="")
    return dataset


def choose(variables: Variables, wanted: str | None, flag: str = "--var") -> str:
    """The variable asked for, or else the only one that could be meant."""
    if wanted is not None:
        if wanted not in variables:
            raise InputError(f"there is no {wanted!r}; the file holds {_listing(variables)}")
        if not variables[wanted].numeric:
            raise InputError(f"{wanted!r} is not numeric; the file holds {_listing(variables)}")
        return wanted
    numeric = [name for name, variable in variables.items() if variable.numeric]
    candidates = [name for name in numeric if variables[name].is_matrix] or numeric
    if not candidates:
        raise InputError(f"no array of numbers; the file holds {_listing(variables)}")
    if len(candidates) > 1:
        raise InputError(f"choose one with {flag}; the file holds {_listing(variables)}")
    return candidates[0]


def _listing(variables: Variables) -> str:
    matrices_first = sorted(variables.items(), key=lambda item: not item[1].is_matrix)
    entries = [
        f"{name!r} ({describe_shape(variable.shape) or 'scalar'} {variable.kind})"
        for name, variable in matrices_first[:_MAX_LISTED]
    ]
    if len(variables) > _MAX_LISTED:
        entries.append(f"and {len(variables) - _MAX_LISTED} more")
    return ", ".join(entries) or "nothing"
