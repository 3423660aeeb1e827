"""What a user can say about a file. None leaves the question to the file itself."""

from dataclasses import dataclass, fields
from typing import Literal

from qdca_core.errors import InputError

BandAxis = Literal["first", "last"]
Decimal = Literal[".", ","]
Missing = Literal["zero", "skip"]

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
