"""Finding plugins through entry points, and making a backend from a config string or an object."""

import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any, TypeAlias, TypeVar

import pluggy
from pydantic import BaseModel

from qdca_core.backends.config import BackendSpec, Options, choices, validated, with_options
from qdca_core.backends.contract import Backend
from qdca_core.backends.objects import ObjectFamily, family_of_object
from qdca_core.errors import BackendError, InputError, MissingDependencyError, QDCAError
from qdca_core.installation import install_command, plugin_install_command

GROUP, STRATEGY_GROUP = "qdca", "qdca.strategies"
# Named only so that asking for one that is absent can say how to install it.
OUR_PLUGINS = ("braket", "cirq", "pennylane", "qiskit")

hookimpl = pluggy.HookimplMarker(GROUP)
_Answer = TypeVar("_Answer")

BackendLike: TypeAlias = str | Backend[Any] | object
"""A config string, a backend, or a vendor's own object that a plugin takes."""


@dataclass(frozen=True, kw_only=True)
class DeviceFamily:
    """Devices of one plugin that share their options. Describing them must import no SDK."""

    summary: str
    create: Callable[[str, Any], Backend[Any]]
    """Makes the backend from the device's name and the validated options."""
    devices: tuple[str, ...] = ("",)
    """Names or glob patterns; the empty name is the plugin's default device."""
    options: type[BaseModel] = Options
    requires: Mapping[str, str] = field(default_factory=dict)
    """The top-level modules that it imports, each with the distribution that provides it."""

    def missing_requirements(self) -> str | None:
        """What it needs that is not installed, with the command that installs it."""
        missing = [name for module, name in self.requires.items() if find_spec(module) is None]
        return f"needs {' and '.join(missing)}: {install_command(*missing)}" if missing else None


class _Hooks:
    @pluggy.HookspecMarker(GROUP)
    def qdca_devices(self) -> list[DeviceFamily]:  # type: ignore[empty-body]
        """The plugin's devices. The first family that matches a name is used."""

    @pluggy.HookspecMarker(GROUP)
    def qdca_strategy(self) -> object:
        """The `Strategy` that a module in the group `qdca.strategies` offers."""

    @pluggy.HookspecMarker(GROUP)
    def qdca_objects(self) -> list[ObjectFamily]:  # type: ignore[empty-body]
        """The classes of its SDK whose instances the plugin takes as backends."""


@cache
def installed_plugins(group: str = GROUP) -> Mapping[str, EntryPoint]:
    """The installed plugins by name, none of them imported."""
    return dict(sorted((point.name, point) for point in entry_points(group=group)))


def call_hook(
    group: str, plugin: str, hook: str, kind: type[_Answer], *, optional: bool = False
) -> list[_Answer]:
    """Import that one plugin, and return what its `hook` gives: one `kind`, or several."""
    try:
        [given] = getattr(_hooks_of(installed_plugins(group)[plugin].load()), hook)() or [()]
        answers = list(given) if isinstance(given, Iterable) else [given]
        if not (answers or optional) or not all(isinstance(answer, kind) for answer in answers):
            raise TypeError(f"its {hook} hook must return {kind.__name__} objects")
    except (Exception, SystemExit) as error:
        raise _broken(plugin, error) from error
    return answers


@cache
def _hooks_of(module: object) -> pluggy.HookRelay:
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(_Hooks)
    manager.register(module)
    return manager.hook


def device_families(plugin: str) -> list[DeviceFamily]:
    """Import that one plugin and ask for its devices."""
    if plugin not in installed_plugins():
        if plugin in OUR_PLUGINS:
            raise MissingDependencyError(
                f"the {plugin} plugin is not installed: {plugin_install_command(plugin)}"
            )
        known = {*installed_plugins(), *OUR_PLUGINS}
        raise InputError(f"there is no backend {plugin!r}. {choices(plugin, known)}")
    return call_hook(GROUP, plugin, "qdca_devices", DeviceFamily)


def load_backend(backend: BackendLike, **options: object) -> Backend[Any]:
    """The backend for a config string or a vendor's own object. A `Backend` is returned as it is.

    Args:
        backend: A config string, or an object such as an `AerSimulator` or a `cirq.Sampler`.
        **options: The backend's options, as in a config string. `uncapped=True` allows an object
            that is not known to be local, though its cost cannot be limited.
    """
    if isinstance(backend, str):
        return _from_string(with_options(backend, options))
    if not isinstance(backend, Backend):
        return _from_object(backend, **options)
    if options:
        raise InputError(f"{backend.name} is already loaded, so it takes no {', '.join(options)}")
    return backend


def _from_object(given: object, /, uncapped: object = False, **options: object) -> Backend[Any]:
    kind = type(given).__name__
    if not isinstance(uncapped, bool):
        raise InputError(f"uncapped must be True or False, not {uncapped!r}")
    families, problems = [], []
    for plugin in installed_plugins():
        try:
            families += call_hook(GROUP, plugin, "qdca_objects", ObjectFamily, optional=True)
        except BackendError as error:  # one broken plugin must not block the others
            problems.append(f". Note that {error}")
    if (family := family_of_object(given, families)) is None:
        known = ", ".join(path.replace(":", ".") for f in families for path in f.types) or "none"
        raise InputError(
            f"backend must be a config string, a Backend or an object that an installed plugin "
            f"takes ({known}), not {reprlib.repr(given)}{''.join(problems)}"
        )
    created = family.create(given, validated(family.options, options, kind))
    if not (uncapped or created.capabilities.paid or family.is_local(given)):
        raise InputError(
            f"this {kind} is not known to run on this machine, and QDCA cannot limit or record "
            "its cost. To use it all the same, pass qdca.load_backend(it, uncapped=True)"
        )
    return created


def _from_string(backend: str) -> Backend[Any]:
    spec = BackendSpec.parse(backend)
    family = _family_of(spec)
    options = validated(family.options, spec.options, spec.target)
    if missing := family.missing_requirements():
        raise MissingDependencyError(f"{spec.target} {missing}")
    try:
        created = family.create(spec.device, options)
    except QDCAError:
        raise
    except Exception as error:
        raise _broken(spec.plugin, error) from error
    created.spec = backend.strip()
    return created


def _family_of(spec: BackendSpec) -> DeviceFamily:
    families = device_families(spec.plugin)
    for family in families:
        if any(fnmatchcase(spec.device, pattern) for pattern in family.devices):
            return family
    known = [BackendSpec(spec.plugin, name, {}).target for f in families for name in f.devices]
    raise InputError(f"{spec.plugin} has no device {spec.device!r}. {choices(spec.target, known)}")


def _broken(plugin: str, error: BaseException) -> BackendError:
    return BackendError(f"the {plugin} plugin is broken: {type(error).__name__}: {error}")
