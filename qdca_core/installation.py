"""What is installed, and the commands that install what is not."""

import json
import platform
import shlex
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from qdca_core.errors import MissingDependencyError

CORE = "qdca-core"


def install_command(*requirements: str) -> str:
    """The shell command that installs into the running interpreter's environment."""
    if find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    elif (metadata.distribution(CORE).read_text("INSTALLER") or "").strip() == "uv":
        installer = ["uv", "pip", "install", "--python", sys.executable]
    else:
        base_python = getattr(sys, "_base_executable", "python3")
        installer = [base_python, "-m", "pip", "--python", sys.executable, "install"]
    return shlex.join([*installer, *requirements])


def plugin_install_command(name: str, *also: str, folder: str | None = None) -> str:
    """Install our distribution qdca-`name` from wherever the core came from, and `also`.

    Both are always named by location: no package index holds them, so a bare name would fetch
    a stranger's package. `folder` is its place in a checkout, if not among the plugins.
    """
    folder = folder or f"plugins/{name}"
    origin = json.loads(metadata.distribution(CORE).read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        source = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
        # Bare URLs, as pip 23 refuses `name @ git+file:///...`.
        return install_command(source, f"{source}#subdirectory={folder}", *also)
    path = Path(url2pathname(urlparse(origin.get("url", "")).path))
    if "dir_info" in origin and (path / folder).is_dir():
        editable = ["-e"] if origin["dir_info"].get("editable") else []
        return install_command(*editable, str(path), *editable, str(path / folder), *also)
    if "archive_info" in origin:
        wheel = path.with_name(path.name.replace("qdca_core", f"qdca_{name}"))
        if wheel != path and wheel.exists():
            return install_command(str(path), str(wheel), *also)
    return f"{install_command('.', f'./{folder}', *also)}  # in a checkout of QDCA"


def require(module: str, purpose: str, distribution: str | None = None) -> None:
    """Raise, with the command that fixes it, unless the top-level `module` can be imported."""
    if find_spec(module) is None:
        name = distribution or module
        raise MissingDependencyError(f"{purpose} needs {name}: {install_command(name)}")


def versions(*distributions: str) -> dict[str, str]:
    """Versions of Python, the core, its numerics and `distributions`, to store with results."""
    found = {"python": platform.python_version()}
    for name in (CORE, "numpy", "scipy", *distributions):
        found[name] = metadata.version(name)
    return found
