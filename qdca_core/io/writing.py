"""Writing files that are whole, and labels that stay text."""

import os
import secrets
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(value: object) -> str:
    """`value` as a cell that no spreadsheet runs as a formula. Quoting is left to `csv.writer`."""
    text = "" if value is None else str(value)
    if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")):
        return f"'{text}"
    return text


def write_atomically(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Leave `path` as it was or holding all of `data` (text as UTF-8), whatever interrupts."""
    target = Path(path)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
