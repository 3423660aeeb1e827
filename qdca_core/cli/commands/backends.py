"""`qdca backends`."""

import json
from typing import TYPE_CHECKING

from qdca_core.cli import options

if TYPE_CHECKING:
    from qdca_core.backends.listing import PluginListing


def command(as_json: options.Json = False) -> None:
    """List the installed plugins with their devices and options, and any that are broken."""
    from dataclasses import asdict

    from qdca_core.backends.listing import list_plugins

    plugins = list_plugins()
    if as_json:
        print(json.dumps({plugin.name: asdict(plugin) for plugin in plugins}))
    else:
        print("\n\n".join("\n".join(_lines(plugin)) for plugin in plugins))


def _lines(plugin: "PluginListing") -> list[str]:
    if plugin.problem:
        return [plugin.name, f"  {plugin.problem}"]
    lines = []
    for family in plugin.families:
        lines += [", ".join(family.specs), f"  {family.summary}"]
        if family.problem:
            lines.append(f"  unavailable, as it {family.problem}")
        settings = {f"{o.name}={o.default}": o.description for o in family.options}
        width = max(map(len, settings), default=0)
        lines += [f"    {setting:<{width}}  {text}".rstrip() for setting, text in settings.items()]
    return lines
