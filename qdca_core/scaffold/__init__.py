"""Writing a new plugin package from the files in `template`."""

import re
import shlex
import shutil
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from qdca_core.backends.registry import OUR_PLUGINS, installed_plugins
from qdca_core.errors import InputError
from qdca_core.installation import plugin_install_command

LONGEST_NAME = 24
_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_RESERVED = ("conformance", "core", "numpy", "uniform", "leverage", *OUR_PLUGINS)


@dataclass(frozen=True)
class NewPlugin:
    """A package that has been written. `name` is also its config string."""

    name: str
    folder: Path

    def commands(self) -> list[str]:
        """Shell commands that install it beside the suite, check it and use it."""
        return [
            plugin_install_command(
                "conformance", "-e", str(self.folder), "pytest", folder="conformance"
            ),
            shlex.join([_script("qdca-conformance"), self.name]),
            shlex.join([_script("qdca"), "demo", "--backend", self.name]),
        ]


def write_plugin(name: str, parent: Path = Path()) -> NewPlugin:
    """Write a working plugin to `parent`/qdca-`name`, which must not exist yet."""
    _check_name(name)
    folder, module = parent.absolute() / f"qdca-{name}", f"qdca_{_normalised(name)}"
    templates = Environment(
        loader=PackageLoader(__name__, "template"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    try:
        folder.mkdir()
    except FileExistsError:
        raise InputError(f"{folder} exists already; move it, or choose another name") from None
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from error
    try:
        for template in templates.list_templates(["jinja"]):
            path = folder / template.removesuffix(".jinja").replace("package/", f"{module}/")
            path.parent.mkdir(exist_ok=True)
            text = templates.get_template(template).render(name=name, module=module)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    return NewPlugin(name, folder)


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"{name!r} cannot name a plugin. Use up to {LONGEST_NAME} lower-case letters and "
            "digits, starting with a letter, with single hyphens between words: acme, my-sim2"
        )
    if _normalised(name).partition("_")[0] == "qdca":
        raise InputError(f"leave 'qdca' out of {name!r}: the package is named qdca-NAME for you")
    if name in _RESERVED:
        raise InputError(f"{name!r} is reserved. QDCA's own names are {', '.join(_RESERVED)}")
    if _normalised(name) in map(_normalised, installed_plugins()):
        raise InputError(f"a plugin named {name!r} is installed already; choose another name")


def _normalised(name: str) -> str:
    return name.replace("-", "_")


def _script(name: str) -> str:
    """How to call a command of this environment, which need not be activated."""
    scripts, on_path = Path(sysconfig.get_path("scripts")), shutil.which("qdca")
    elsewhere = shutil.which("qdca", path=scripts) not in (None, on_path)
    return str(scripts / name) if elsewhere else name
