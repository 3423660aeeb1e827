"""What all panels share: sizes, colours, and the user's labels as drawable text."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from qdca_core.ir import Array

WIDTH = 12.0  # inches
MAX_NAMED = 32
MAX_PIXELS = 600
_MAX_NAME_LENGTH = 36


@dataclass(frozen=True)
class Key:
    """How every panel names and colours the endmembers."""

    names: list[str]

    @property
    def colours(self) -> Array:
        paired = colormaps["tab20"](np.arange(20))[:, :3]
        return np.concatenate([paired[::2], paired[1::2]])[np.arange(len(self.names)) % 20]


def first_of(shown: int, count: int) -> str:
    return f" (first {shown} of {count})" if shown < count else ""


def name_columns(axes: Axes, positions: Array, labels: Sequence[str]) -> None:
    names = [literal(label) for label in labels]
    axes.set_xticks(positions, names, rotation=40, ha="right", rotation_mode="anchor")


def literal(text: str) -> str:
    """A user's text, short, and not read as mathtext. What no font has becomes its code point."""
    if len(text) > _MAX_NAME_LENGTH:
        text = f"{text[: _MAX_NAME_LENGTH - 1]}…"
    drawable = "".join(c if c.isprintable() and _family_with(c) else ascii(c)[1:-1] for c in text)
    if not all(_family_with(c) for c in text if c.isprintable()):
        warnings.warn(
            f"no installed font can draw {text!r}, so the picture has it as {drawable}; install "
            "a font that can, such as Noto Sans CJK, and clear Matplotlib's font cache",
            stacklevel=2,
        )
    return drawable.replace("$", r"\$")


def add_fallback_fonts(figure: Figure) -> None:
    """Give each text the installed fonts that have the characters that its own font lacks."""
    for text in figure.findobj(Text):
        needed = (_family_with(c) for c in text.get_text() if not c.isascii())
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *filter(None, needed)])))


@cache
def _family_with(character: str) -> str | None:
    default = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if default.get_char_index(ord(character)):
        return str(default.family_name)
    for entry in font_manager.fontManager.ttflist:
        # Matplotlib's font of last resort has a placeholder for every character.
        if entry.style == "normal" and not entry.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):
                font = FT2Font(entry.fname)
                if font.scalable and font.get_char_index(ord(character)):
                    return str(entry.name)
    return None
