"""What one cell holds."""

import math
import re
from collections.abc import Iterable
from enum import Enum

from qdca_core.io.options import Decimal

Cell = str | float

_MISSING = frozenset(
    ("", "na", "n/a", "#n/a", "<na>", "n.a.", "nan", "-nan", "null", "none", "nd", "n.d.", "-", "?")
)
_WORDS = {"true": 1.0, "false": 0.0}
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_GROUPING = f"'\N{RIGHT SINGLE QUOTATION MARK}{_SPACES}"
_MINUS = "\N{MINUS SIGN}"


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    """A number. Groups capture what `float` would not understand."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GROUPING}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"(?:[-+]|({_MINUS}))?(?:(?:\d+|({grouped}|{lakhs}))(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        rf"(?:[eE][-+]?\d+)?([{_SPACES}]?%)?",
        re.ASCII,
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = {
    decimal: str.maketrans({_MINUS: "-", decimal: "."} | dict.fromkeys(f"{other}{_GROUPING}%"))
    for decimal, other in (".,", ",.")
}
# Amounts, limits of detection and spreadsheet errors: not numbers, but never labels either.
_QUANTITY = re.compile(
    r"[-+(]?[<>≤≥~$€£¥]=?\s?[\d.,]+\)?|[\d.,]+\s?[$€£¥]|\([\d.,]+\)|#[A-Z/0]+[!?]"
)


class Kind(Enum):
    NUMBER = "number"
    MISSING = "missing"
    TEXT = "text"


def number(cell: Cell, decimal: Decimal) -> float | None:
    if not isinstance(cell, str):
        return cell
    match = _GRAMMARS[decimal].fullmatch(cell)
    if not match:
        return _WORDS.get(cell.lower())
    if match.lastindex is None:
        return float(cell.replace(",", "."))
    value = float(cell.translate(_PLAIN[decimal]))
    return value / 100 if cell.endswith("%") else value


def kind(cell: Cell) -> Kind:
    """What the cell is, under either decimal mark."""
    if not isinstance(cell, str) or _GRAMMARS["."].fullmatch(cell):
        return Kind.NUMBER
    if cell.lower() in _MISSING:
        return Kind.MISSING
    return Kind.TEXT if number(cell, ",") is None else Kind.NUMBER


def plain_or_gap(cell: str) -> float:
    """NaN for a missing value. Raises ValueError unless the cell is that or a plain number."""
    if cell.strip().lower() in _MISSING:
        return math.nan
    if "_" in cell or not cell.isascii() or not math.isfinite(value := float(cell)):
        raise ValueError(cell)
    return value


def is_quantity(cell: Cell) -> bool:
    return isinstance(cell, str) and _QUANTITY.fullmatch(cell) is not None


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def shown(cell: Cell) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def decimal_evidence(cells: Iterable[Cell]) -> tuple[Decimal | None, list[str]]:
    """The mark of the first number that can be read only one way, and those before it."""
    either_way: list[str] = []
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            with_point, with_comma = number(cell, ".") is not None, number(cell, ",") is not None
            if with_point != with_comma:
                return ("." if with_point else ","), either_way
            if with_point:
                either_way.append(cell)
    return None, either_way
