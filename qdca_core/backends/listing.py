"""A description of every plugin, made without importing any SDK."""

from dataclasses import dataclass

from pydantic.fields import FieldInfo

from qdca_core.backends.config import BackendSpec
from qdca_core.backends.registry import (
    OUR_PLUGINS,
    DeviceFamily,
    device_families,
    installed_plugins,
)
from qdca_core.errors import QDCAError


@dataclass(frozen=True)
class OptionListing:
    name: str
    default: str
    description: str


@dataclass(frozen=True)
class FamilyListing:
    specs: list[str]
    summary: str
    options: list[OptionListing]
    problem: str | None


@dataclass(frozen=True)
class PluginListing:
    name: str
    families: list[FamilyListing]
    problem: str | None = None


def list_plugins() -> list[PluginListing]:
    """The installed plugins, then ours that are absent. A broken one is listed with its error."""
    listings = []
    for name in dict.fromkeys([*installed_plugins(), *OUR_PLUGINS]):
        try:
            families = [_describe(name, family) for family in device_families(name)]
            listings.append(PluginListing(name, families))
        except QDCAError as error:
            listings.append(PluginListing(name, [], str(error)))
    return listings


def _describe(plugin: str, family: DeviceFamily) -> FamilyListing:
    return FamilyListing(
        specs=[BackendSpec(plugin, device, {}).target for device in family.devices],
        summary=family.summary,
        options=[
            OptionListing(name, _default(field), field.description or "")
            for name, field in family.options.model_fields.items()
        ],
        problem=family.missing_requirements(),
    )


def _default(field: FieldInfo) -> str:
    """The default as it would be typed in a config string; `...` where there is none."""
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(value, bool):
        return str(value).lower()
    return "..." if value is None else str(value)
