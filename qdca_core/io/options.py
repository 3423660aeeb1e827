"""What a user can say about a file. None leaves the question to the file itself."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Literal

from qdca_core.errors import InputError

BandAxis = Literal["first", "last"]
Decimal = Literal[".", ","]
Missing = Literal["zero", "skip"]
Picks = str | int | Iterable[str | int] | None

COMMON_OPTIONS = ("transpose", "missing", "columns", "drop_columns", "drop_rows", "unlog")
TABLE_OPTIONS = ("header", "label_columns", "skip_lines", "decimal")


@dataclass(frozen=True)
class ReadOptions:
    var: str | None = None
    transpose: bool = False
    missing: Missing | None = None
    header: bool | None = None
    label_columns: int | None = None
    skip_lines: int = 0
    decimal: Decimal | None = None
    encoding: str | None = None
    band_axis: BandAxis | None = None
    columns: tuple[str, ...] = ()
    drop_columns: tuple[str, ...] = ()
    drop_rows: tuple[str, ...] = ()
    unlog: float | None = None

    def __post_init__(self) -> None:
        if self.missing not in (None, "zero", "skip"):
            raise InputError(f"--missing is 'zero' or 'skip', not {self.missing!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}")
        if self.band_axis not in (None, "first", "last"):
            raise InputError(f"--band-axis is 'first' or 'last', not {self.band_axis!r}")
        if min(self.label_columns or 0, self.skip_lines) < 0:
            raise InputError("--label-columns and --skip-lines cannot be negative")

    def given(self) -> dict[str, object]:
        """The options that differ from their defaults."""
        return {
            option.name: getattr(self, option.name)
            for option in fields(self)
            if getattr(self, option.name) != option.default
        }


def as_picks(picks: Picks) -> tuple[str, ...]:
    """As a flag would give them. A Python integer is always a position."""
    items = [] if picks is None else picks if isinstance(picks, Iterable) else [picks]
    items = [picks] if isinstance(picks, str) else items
    return tuple(item if isinstance(item, str) else f"@{item}" for item in items)


def as_base(base: float | str | None) -> float | None:
    if base is None:
        return None
    try:
        number = math.e if base == "e" else float(base)
    except ValueError:
        number = math.nan
    if not 1 < number < math.inf:
        raise InputError(f"--unlog is the logarithm's base, such as 2, 10 or e, not {base!r}")
    return number
