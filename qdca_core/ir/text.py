"""One readable line per IR value."""

from dataclasses import fields

import numpy as np

from qdca_core.ir.spectrum import Spectrum
from qdca_core.ir.value import Value

_LONGEST_SHOWN = 8


def describe(value: object) -> str:
    """Like `repr`, with large arrays given by their shape and default fields left out."""
    if isinstance(value, Spectrum):
        return f"<{value.shape[0]} x {value.shape[1]}, rank {value.rank}>"
    if isinstance(value, Value):
        items = ((f, getattr(value, f.name)) for f in fields(value))
        shown = [
            f"{f.name}={describe(item)}"
            for f, item in items
            if isinstance(item, np.ndarray) or item != f.default
        ]
        return f"{type(value).__name__}({', '.join(shown)})"
    if isinstance(value, np.ndarray):
        if value.ndim > 1 or value.size > _LONGEST_SHOWN:
            return f"<{' x '.join(map(str, value.shape))} values>"
        return describe(tuple(value.tolist()))
    if isinstance(value, tuple):
        return f"[{', '.join(map(describe, value))}]"
    return f"{value:.4g}" if isinstance(value, float | complex) else str(value)
