"""Choosing among the named arrays of one file."""

from collections.abc import Mapping
from dataclasses import dataclass

from qdca_core.errors import InputError
from qdca_core.io.limits import describe_shape

_MAX_LISTED = 20


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    kind: str
    numeric: bool

    @property
    def is_matrix(self) -> bool:
        return self.numeric and sum(side > 1 for side in self.shape) >= 2


def choose(variables: Mapping[str, Variable], wanted: str | None, flag: str = "--var") -> str:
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


def _listing(variables: Mapping[str, Variable]) -> str:
    matrices_first = sorted(variables.items(), key=lambda item: not item[1].is_matrix)
    entries = [
        f"{name!r} ({describe_shape(variable.shape) or 'scalar'} {variable.kind})"
        for name, variable in matrices_first[:_MAX_LISTED]
    ]
    if len(variables) > _MAX_LISTED:
        entries.append(f"and {len(variables) - _MAX_LISTED} more")
    return ", ".join(entries) or "nothing"
