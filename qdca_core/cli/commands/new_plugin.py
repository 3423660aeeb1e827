"""`qdca new-plugin`."""

from typing import Annotated

from typer import Argument


def command(
    name: Annotated[str, Argument(help="The backend's config string, such as acme.")],
) -> None:
    """Write a working plugin package to ./qdca-NAME."""
    from qdca_core.scaffold import write_plugin

    plugin = write_plugin(name)
    print(f"Wrote {plugin.folder}. To install it, check it and use it:\n")
    print("\n".join(f"  {line}" for line in plugin.commands()))
