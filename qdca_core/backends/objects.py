"""Vendors' own objects as backends: how a plugin declares, checks and names them."""

import secrets
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pydantic import BaseModel

from qdca_core.backends.config import Options
from qdca_core.backends.contract import Backend
from qdca_core.errors import InputError
from qdca_core.ir import CX, RY, RZ, Circuit

SAMPLE_CIRCUIT = Circuit.measuring_all(2, RY(0, 0.3), RZ(0, 0.5), RY(0, 0.7), RY(1, 0.9), CX(0, 1))
"""The gates that every divide circuit has. Lowering it shows what an object will be sent."""


@dataclass(frozen=True, kw_only=True)
class ObjectFamily:
    """Classes of an SDK whose instances a plugin can run circuits on."""

    types: tuple[str, ...]
    """Each as `module:Class`, so that declaring it imports no SDK. Subclasses match too."""
    create: Callable[[Any, Any], Backend[Any]]
    """Makes the backend from the object and the validated options. It must send nothing."""
    options: type[BaseModel] = Options
    is_local: Callable[[Any], bool] = lambda _: False
    """Whether the object is known to run on this machine, and so to cost nothing."""


def family_of_object(given: object, families: Iterable[ObjectFamily]) -> ObjectFamily | None:
    """The family that names the nearest of the object's classes."""
    ancestors = type(given).__mro__
    matches = [
        (ancestors.index(kind), family)
        for family in families
        for kind in map(imported_class, family.types)
        if kind in ancestors
    ]
    return min(matches, key=lambda match: match[0])[1] if matches else None


def imported_class(path: str) -> Any:
    """The class `module:Class`. None if its module is not imported: it then has no instances."""
    module, _, name = path.partition(":")
    return getattr(sys.modules.get(module), name, None)


def require_applied_noise(noisy: Mapping[str, int], sent: Mapping[str, int]) -> None:
    """Refuse a noise model whose one-qubit noise, or entangling noise, is all on gates not sent.

    Both arguments give the number of qubits of each gate, by the vendor's name for it.
    """
    for entangling in (False, True):
        on, used = (
            sorted(name for name, qubits in gates.items() if (qubits > 1) == entangling)
            for gates in (noisy, sent)
        )
        if on and not set(on) & set(used):
            raise InputError(
                f"the noise on {', '.join(on)} would never apply: QDCA's circuits use "
                f"{' and '.join(used)} there, so put it on {' or '.join(used)} too"
            )


def object_name(given: object, settings: object = None) -> str:
    """Its class and a digest of the `settings` that decide its results, such as its noise.

    Comparisons store results by name. So without `settings`, the name is one that never recurs.
    """
    text = secrets.token_hex() if settings is None else repr(settings)
    return f"{type(given).__name__}#{sha256(text.encode()).hexdigest()[:8]}"
