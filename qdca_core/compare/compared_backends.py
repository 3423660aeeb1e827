"""The backends of a comparison: loading them, and the names under which they are stored."""

import inspect
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.metadata import PackageNotFoundError
from numbers import Number
from pathlib import Path
from typing import Any, cast

from qdca_core.backends.config import BackendSpec, without_secrets
from qdca_core.backends.contract import Backend
from qdca_core.backends.jobs import LIMIT_OPTIONS
from qdca_core.backends.registry import OUR_PLUGINS, installed_plugins, load_backend
from qdca_core.compare.cells import Assignment, this_machine, versions_behind
from qdca_core.compare.measuring import Subject
from qdca_core.compare.records import CONTROLS, REFERENCE, Case, Record, digest
from qdca_core.errors import BackendError, InputError, MissingDependencyError
from qdca_core.execution import device_identity
from qdca_core.installation import versions

_PLAIN = re.compile(r"true|false|-?\d{1,9}(\.\d*)?(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class ComparedBackend:
    """A backend in a comparison."""

    name: str
    given: str | Backend[Any]
    versions: dict[str, str]
    noisy: bool = False
    paid: bool = False
    loaded: Backend[Any] | None = None

    @cached_property
    def backend(self) -> Backend[Any] | None:
        """None if it cannot be loaded, which each of its cells then reports."""
        with suppress(BackendError, MissingDependencyError):
            return self.loaded or load_backend(self.given)
        return None

    @property
    def stays_in_parent(self) -> bool:
        """Money is spent only where the user can be asked, and objects need not be picklable."""
        return self.paid or not isinstance(self.given, str)

    def key(self, case: Case) -> str:
        """What makes a cell the same as a stored one."""
        if self.paid and self.backend:
            # Without the versions: an upgrade is no reason to pay for a result again.
            who = device_identity(self.backend) if self.backend.spec else self.name
            return digest(who, case.identity)
        return digest(self.name, self.versions, case.identity)

    def assign(self, subject: Subject, comparison_id: str | None) -> Assignment:
        return Assignment(
            key=self.key(subject.case),
            name=self.name,
            backend=self.given,
            subject=subject,
            versions=self.versions,
            machine=this_machine(),
            comparison_id=comparison_id,
        )


def load_all(
    backends: object, error_rates: Sequence[float] = (), records: Iterable[Record] = ()
) -> list[ComparedBackend]:
    """The reference, the backends that were asked for, and the controls, each once.

    With `error_rates`, each of the backends is entered once for each two-qubit error rate.
    """
    if backends is None:
        backends = [plugin for plugin in OUR_PLUGINS if plugin in installed_plugins()]
    several = isinstance(backends, Collection | Iterator) and not isinstance(backends, str)
    asked: list[Any] = list(cast(Iterable[Any], backends)) if several else [backends]
    if error_rates:
        asked = [_with_error_rate(given, rate) for given in asked for rate in error_rates]
    known = {r.backend: r for r in sorted(records, key=lambda r: r.finished) if r.result}
    compared: dict[str, ComparedBackend] = {}
    for given in (REFERENCE, *(one for one in asked if one not in CONTROLS), *CONTROLS):
        each = _remembered(given, known) or _load(given)
        if compared.setdefault(each.name, each).given != each.given:
            raise InputError(
                f"two backends are both called {each.name}: leave one out, "
                "or set `spec` on a backend object to name it"
            )
    return list(compared.values())


def _with_error_rate(given: object, rate: float) -> str:
    if not isinstance(given, str):
        raise InputError("error_rate needs config strings of simulators, not backend objects")
    if given in (REFERENCE, *CONTROLS):
        return given
    # A sweep is meant to reach the rates at which only noise is left.
    floor = "" if "min_fidelity" in BackendSpec.parse(given).options else "&min_fidelity=0"
    return f"{given}{'&' if '?' in given else '?'}two_qubit_error={rate:g}{floor}"


def _remembered(given: object, known: dict[str, Record]) -> ComparedBackend | None:
    """A free backend as its stored cells describe it, which spares importing its SDK."""
    if isinstance(given, str) and (record := known.get(_canonical(given, private=False))):
        with suppress(PackageNotFoundError):
            current = versions(*record.versions.keys() - {"python"})
            if record.paid is False and current == record.versions:
                noisy = record.noise_model is not None
                return ComparedBackend(record.backend, given, record.versions, noisy)
    return None


def _load(given: Any) -> ComparedBackend:
    """A wrong name or option is an error. A plugin that is absent or broken fails cell by cell."""
    try:
        backend = load_backend(given)
    except (BackendError, MissingDependencyError):
        return ComparedBackend(_canonical(str(given), private=True), given, versions())
    private, traits = device_identity(backend) is not None, backend.capabilities
    name = _canonical(backend.spec, private) if backend.spec else _described(backend)
    return ComparedBackend(
        name, given, versions_behind(backend), traits.noisy, traits.paid, backend
    )


def _canonical(text: str, private: bool) -> str:
    """A config string fit to publish. A remote service's options name accounts and buckets."""
    spec = BackendSpec.parse(without_secrets(text))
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
    """An object's name, with its `device_id` and the constructor's arguments that it keeps."""
    arguments = []
    for name in dict.fromkeys([*inspect.signature(type(backend).__init__).parameters, "device_id"]):
        value = vars(backend).get(name, vars(backend).get(f"_{name}"))
        if name not in LIMIT_OPTIONS and isinstance(value, Number | str) and value != "":
            arguments.append(f"{name}={_shown(str(value), private=True)}")
    return f"{backend.name}({', '.join(arguments)})" if arguments else backend.name
