"""Config strings: `plugin[:device][?key=value&...]`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict, ValidationError

from qdca_core.errors import InputError

_SECRET_OPTION = re.compile(r"([?&][^=&]*(?:key|token|secret|passw|credential)[^=&]*=)[^&]+", re.I)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/&]+(?=@|%40)")


class Options(BaseModel):
    """Base of a plugin's options. Give each field a description: `qdca backends` shows it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class BackendSpec:
    """A parsed config string."""

    plugin: str
    device: str
    options: Mapping[str, str]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Split at the first colon, as ARNs hold more. `%26` in a value stands for `&`."""
        target, _, query = text.strip().partition("?")
        plugin, _, device = target.partition(":")
        backend = f"backend {without_secrets(text)!r}"
        if not plugin:
            raise InputError(f"{backend} is not of the form plugin[:device][?key=value&...]")
        options: dict[str, str] = {}
        for item in filter(None, query.split("&")):
            key, equals, value = item.partition("=")
            if not (key and equals):
                raise InputError(f"{backend}: option {item!r} is not of the form key=value")
            if key in options:
                raise InputError(f"{backend}: option {key!r} is given twice")
            options[key] = unquote(value)
        return cls(plugin, device, options)

    @property
    def target(self) -> str:
        """The config string without its options."""
        return f"{self.plugin}:{self.device}" if self.device else self.plugin


def without_secrets(text: str) -> str:
    """The config string `text`, with `***` for the credentials that its options hold."""
    return _LOGIN_IN_URL.sub("***", _SECRET_OPTION.sub(r"\1***", text))


def with_options(text: str, options: Mapping[str, object]) -> str:
    """The config string `text` with more options. One that is None keeps its default."""
    for key, value in options.items():
        if value is None:
            continue
        written = str(value).lower() if isinstance(value, bool) else quote(str(value), safe="/:")
        text = f"{text.strip()}{'&' if '?' in text else '?'}{key}={written}"
    return text


def validated(model: type[BaseModel], options: Mapping[str, object], owner: str) -> BaseModel:
    """`options` as an instance of a plugin's `model`, or an error that names their `owner`."""
    known = list(model.model_fields)
    for key in options:
        if key not in known and model.model_config.get("extra") != "allow":
            raise InputError(f"{owner} has no option {key!r}. {choices(key, known)}")
    try:
        return model.model_validate(options)
    except ValidationError as error:
        problems = (": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
        raise InputError(f"{owner}: option {'; '.join(problems)}") from error


def choices(typed: str, known: Iterable[str]) -> str:
    """The rest of a message about a wrong name: the near names, then all of them."""
    names = sorted(known)
    by_folded = {name.lower(): name for name in names}
    near = [by_folded[match] for match in get_close_matches(typed.lower(), by_folded)]
    suggestion = f"Did you mean {' or '.join(near)}? " if near else ""
    return f"{suggestion}Known: {', '.join(names) or 'none'}."
