"""What one cell holds."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from qdca_core.io.options import Decimal
from qdca_core.io.tables.rows import Cell

MISSING = frozenset(
    ("", "na", "n/a", "#n/a", "<na>", "n.a.", "nan", "-nan", "null", "none", "nd", "n.d.", "-", "?")
)
_TRUTH = {"true": 1.0, "false": 0.0}
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_GROUPING = f"'\N{RIGHT SINGLE QUOTATION MARK}{_SPACES}"
_MINUS = "\N{MINUS SIGN}"
# Amounts, limits of detection and spreadsheet errors: not numbers, but never labels either.
_QUANTITY = re.compile(
    r"[-+(]?[<>≤≥~$€£¥]=?\s?[\d.,]+\)?|[\d.,]+\s?[$€£¥]|\([\d.,]+\)|#[A-Z/0]+[!?]"
)


def _grammar(decimal: str, thousands: str) -> tuple[re.Pattern[str], dict[int, str | None]]:
    """A number, and the table that turns it into what `float` reads."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GROUPING}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"(?:\d+|{grouped}|{lakhs})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    pattern = re.compile(rf"[-+{_MINUS}]?(?:{digits})(?:[eE][-+]?\d+)?(?:[{_SPACES}]?%)?", re.ASCII)
    plain = {_MINUS: "-", decimal: "."} | dict.fromkeys(f"{thousands}{_GROUPING}%")
    return pattern, str.maketrans(plain)


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


@lru_cache(1 << 14)
def value(cell: Cell, decimal: Decimal | None) -> float:
    """NaN if missing, and infinite if text. With no `decimal`, a cell with either mark is text."""
    if not isinstance(cell, str):
        return cell
    pattern, plain = _GRAMMARS[decimal or "."]
    if pattern.fullmatch(cell) and (decimal or not ("." in cell or "," in cell)):
        return float(cell.translate(plain)) / (100 if cell.endswith("%") else 1)
    word = cell.lower()
    return math.nan if word in MISSING else _TRUTH.get(word, math.inf)


@lru_cache(1 << 14)
def is_number(cell: Cell) -> bool:
    """Under either decimal mark."""
    if isinstance(cell, str) and cell[:1].isalpha():  # the quick way through a long header
        return cell.lower() in _TRUTH
    return math.isfinite(value(cell, ".")) or math.isfinite(value(cell, ","))


def is_reading(cell: Cell) -> bool:
    return is_number(cell) or _QUANTITY.fullmatch(str(cell)) is not None


def is_text(cell: Cell) -> bool:
    return math.isinf(value(cell, ".")) and not is_reading(cell)


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def only_mark(cells: Iterable[Cell]) -> Decimal | None:
    """The decimal mark of the first cell that is a number under just one."""
    for cell in cells:
        if (point := math.isfinite(value(cell, "."))) != math.isfinite(value(cell, ",")):
            return "." if point else ","
    return None
