"""The backends of a comparison: loading them, and the names under which they are stored."""

import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from numbers import Number
from pathlib import Path
from typing import Any

from qdca_core.backends.config import BackendSpec
from qdca_core.backends.contract import Backend, Capabilities
from qdca_core.backends.jobs import LIMIT_OPTIONS
from qdca_core.backends.registry import OUR_PLUGINS, installed_plugins, load_backend
from qdca_core.compare.cells import Assignment, this_machine, versions_behind
from qdca_core.compare.comparison import CONTROL, REFERENCE
from qdca_core.compare.records import Case, digest
from qdca_core.errors import BackendError, InputError, MissingDependencyError
from qdca_core.execution import device_identity
from qdca_core.installation import versions
from qdca_core.io import Dataset

_PLAIN = re.compile(r"true|false|-?\d{1,9}(\.\d*)?(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class ComparedBackend:
    """A backend in a comparison. If it cannot be loaded, `backend` is None."""

    name: str
    given: str | Backend[Any]
    backend: Backend[Any] | None
    versions: dict[str, str]

    @property
    def capabilities(self) -> Capabilities:
        return self.backend.capabilities if self.backend else Capabilities()

    @property
    def stays_in_parent(self) -> bool:
        """Money is spent only where the user can be asked, and objects need not be picklable."""
        return self.capabilities.paid or not isinstance(self.given, str)

    def key(self, case: Case) -> str:
        """What makes a cell the same as a stored one."""
        if self.capabilities.paid and self.backend:
            # Without the versions: an upgrade is no reason to pay for a result again.
            who = device_identity(self.backend) if self.backend.spec else self.name
            return digest(who, case.identity)
        return digest(self.name, self.versions, case.identity)

    def assign(self, case: Case, dataset: Dataset | None, comparison_id: str | None) -> Assignment:
        return Assignment(
            key=self.key(case),
            name=self.name,
            backend=self.given,
            case=case,
            dataset=dataset,
            versions=self.versions,
            machine=this_machine(),
            comparison_id=comparison_id,
        )


def load_all(
    backends: str | Backend[Any] | Iterable[str | Backend[Any]] | None,
) -> list[ComparedBackend]:
    """The reference, the backends that were asked for, and the control, each once."""
    if backends is None:
        backends = [plugin for plugin in OUR_PLUGINS if plugin in installed_plugins()]
    asked = (
        backends if isinstance(backends, Iterable) and not isinstance(backends, str) else [backends]
    )
    compared: dict[str, ComparedBackend] = {}
    for each in map(_load, (REFERENCE, *asked, CONTROL)):
        first = compared.setdefault(each.name, each)
        if first.given != each.given:
            raise InputError(
                f"two backends are both called {each.name}: leave one out, "
                "or set `spec` on a backend object to name it"
            )
    return list(compared.values())


def _load(given: str | Backend[Any]) -> ComparedBackend:
    """A wrong name or option is an error. A plugin that is absent or broken fails cell by cell."""
    try:
        backend = load_backend(given)
    except (BackendError, MissingDependencyError):
        return ComparedBackend(_canonical(str(given), private=True), given, None, versions())
    name = (
        _canonical(backend.spec, private=device_identity(backend) is not None)
        if backend.spec
        else _described(backend)
    )
    return ComparedBackend(name, given, backend, versions_behind(backend))


def _canonical(text: str, private: bool) -> str:
    """A config string fit to publish. A remote service's options name accounts and buckets."""
    spec = BackendSpec.parse(text)
    options = sorted(item for item in spec.options.items() if item[0] not in LIMIT_OPTIONS)
    query = "&".join(f"{key}={_shown(value, private)}" for key, value in options)
    return f"{spec.target}?{query}" if query else spec.target


def _shown(value: str, private: bool) -> str:
    if _PLAIN.fullmatch(value):
        return value
    if Path(value).is_file():  # a calibration file, say, whose content is what decides the results
        return f"{Path(value).name}#{sha256(Path(value).read_bytes()).hexdigest()[:6]}"
    return f"#{digest(value)[:6]}" if private else value.replace("&", "%26")


def _described(backend: Backend[Any]) -> str:
    """An object's name, with those of its constructor's arguments that it keeps as attributes."""
    arguments = []
    for name in inspect.signature(type(backend).__init__).parameters:
        value = vars(backend).get(name, vars(backend).get(f"_{name}"))
        if name not in LIMIT_OPTIONS and isinstance(value, Number | str) and value != "":
            arguments.append(f"{name}={_shown(str(value), private=True)}")
    return f"{backend.name}({', '.join(arguments)})" if arguments else backend.name
