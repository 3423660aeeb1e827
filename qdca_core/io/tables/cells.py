"""What one cell holds."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from qdca_core.io.options import Decimal
from qdca_core.io.tables.rows import Cell

MISSING = frozenset(
    ("", "na", "n/a", "#n/a", "<na>", "n.a.", "nan", "-nan", "null", "none", "nd", "n.d.", "-", "?")
)
_TRUTH = {"true": 1.0, "false": 0.0}
# A cell is respelled as in English, with commas between thousands, and then matched.
_GROUPING = "' \N{RIGHT SINGLE QUOTATION MARK}\N{NBSP}\N{NNBSP}\N{THIN SPACE}"
_SIGNS = {"\N{MINUS SIGN}": "-"} | dict.fromkeys(_GROUPING, ",")
_ENGLISH = {".": str.maketrans(_SIGNS), ",": str.maketrans(_SIGNS | {",": ".", ".": ","})}
_WHOLE = r"\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}"  # 1234567, 1,234,567 or 12,34,567
_NUMBER = re.compile(rf"[-+]?(({_WHOLE})(\.\d*)?|\.\d+)([eE][-+]?\d+)?(,?%)?", re.ASCII)
# Amounts, limits of detection and spreadsheet errors: not numbers, but never labels either.
_QUANTITY = re.compile(
    r"[-+(]?[<>≤≥~$€£¥]=?\s?[\d.,]+\)?|[\d.,]+\s?[$€£¥]|\([\d.,]+\)|#[A-Z/0]+[!?]"
)


@lru_cache(1 << 14)
def value(cell: Cell, decimal: Decimal | None) -> float:
    """NaN if missing, and infinite if text. With no `decimal`, a cell with either mark is text."""
    if not isinstance(cell, str):
        return cell
    english = cell.translate(_ENGLISH[decimal or "."])
    if _NUMBER.fullmatch(english) and (decimal or not ("." in cell or "," in cell)):
        return float(english.replace(",", "").rstrip("%")) / (100 if "%" in cell else 1)
    return math.nan if cell.lower() in MISSING else _TRUTH.get(cell.lower(), math.inf)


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


def decimal_mark(cells: Sequence[Cell], delimiter: str) -> Decimal | None:
    """None if no number has a mark, or if each, like 1,234, could be read either way."""
    for cell in cells:
        if (point := math.isfinite(value(cell, "."))) != math.isfinite(value(cell, ",")):
            return "." if point else ","
    marks = {re.sub("[^.,]", "", as_text(cell)) for cell in set(cells) if is_number(cell)}
    # 1.234 is in doubt between semicolons, and between tabs beside a whole number.
    in_doubt = "," in marks or delimiter == ";" or (delimiter == "\t" and "" in marks)
    return "." if "." in marks and not in_doubt else None
