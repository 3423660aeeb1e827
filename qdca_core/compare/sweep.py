"""What to compare: a sweep of settings, from arguments or from a TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from qdca_core.backends.config import choices
from qdca_core.errors import InputError, TooLargeError
from qdca_core.options import DivideOptions, Mitigation

# A record holds a count and an exact probability for each direction and row.
MOST_ROWS = 2**14
MOST_COLUMNS = 2**12
MOST_COUNTS = 2**20
MOST_CASES = 10**4


class Size(NamedTuple):
    """The shape of a matrix and its number of anchors, written `16x8:3`."""

    rows: int
    columns: int
    rank: int

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}:{self.rank}"


LADDER = (Size(4, 4, 3), Size(8, 8, 3), Size(16, 16, 4), Size(32, 32, 4), Size(64, 64, 5))
SCORED_TILE_ROWS = 16
"""Unless another is asked for. One height for all backends, and one that devices take."""
TALL = Size(4096, 64, 5)
"""The default whole job. On the ladder's sizes a search reads nearly every row."""


def _size(value: object) -> object:
    """`16`, `16x8` and `16x8:3`. The rank defaults to 3, or to the shorter side if that is less."""
    if not isinstance(value, str | int):
        return value
    shape, _, rank = str(value).lower().partition(":")
    try:
        sides = [int(side) for side in shape.split("x", 1)]
        return sides[0], sides[-1], int(rank or min(3, *sides))
    except ValueError:
        raise ValueError(f"{value!r} is not of the form ROWSxCOLUMNS:RANK, as 16x8:3") from None


def _listed(value: Any) -> Sequence[object]:
    """A single value is a sweep of one."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return value if type(value) in (list, tuple, range) else [value]


def _sweep(value: object) -> object:
    if any(isinstance(item, bool) for item in _listed(value)):
        raise ValueError("true and false are not values of this setting")
    return _listed(value)


def _automatic(value: object) -> object:
    """TOML has no None."""
    return None if value == "auto" else value


_Item = TypeVar("_Item")
_Values = Annotated[tuple[_Item, ...], BeforeValidator(_sweep), Field(min_length=1)]
OrAuto = Annotated[_Item, BeforeValidator(_automatic)]


def _sweep_of(field: FieldInfo) -> Any:
    """The field of a sweep that sweeps one circuit option."""
    kind: Any = field.annotation
    return _Values[OrAuto[kind]], (field.default,)


if TYPE_CHECKING:
    _CircuitSweeps = BaseModel
else:
    _CircuitSweeps = create_model(
        "_CircuitSweeps", **{name: _sweep_of(f) for name, f in DivideOptions.model_fields.items()}
    )


class Sweep(_CircuitSweeps):
    """Every combination of these values runs on every backend."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sizes: _Values[Annotated[Size, BeforeValidator(_size)]] = LADDER
    noise: _Values[Annotated[float, Field(ge=0)]] = (0.0,)
    shots: _Values[Annotated[int, Field(ge=1, le=10**12)]] = (4096,)
    seeds: _Values[Annotated[int, Field(ge=0)]] = (0, 1, 2)
    mitigate: _Values[OrAuto[Mitigation | None]] = (None,)
    tile_rows: _Values[OrAuto[Annotated[int, Field(ge=2, le=MOST_ROWS)] | None]] = (None,)
    error_rate: _Values[Annotated[float, Field(ge=0, le=0.75)]] = ()
    directions: Annotated[int, Field(ge=1, le=1024)] = 16
    whole_job: bool | None = None
    """By default on every backend that costs nothing."""

    @classmethod
    def of(cls, settings: Mapping[str, object]) -> Self:
        """The sweep with these settings, or an error that names the wrong one."""
        for name in settings.keys() - cls.model_fields.keys():
            known = choices(name, ["backends", *cls.model_fields])
            raise InputError(f"a comparison has no setting {name!r}. {known}")
        if (cases := prod(len(_listed(value)) for value in settings.values())) > MOST_CASES:
            raise TooLargeError(f"the sweep has {cases:,} cases; the limit is {MOST_CASES:,}")
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{first['loc'][0]}: {problem} (got {first['input']!r})") from None

    def check(self, size: Size, *, tiled: bool = False) -> None:
        """Refuse a size that no backend could be scored on."""
        if min(size.rows, size.columns) < 2 or not 1 <= size.rank <= size.rows:
            raise InputError(
                f"size {size} needs at least 2 rows and 2 columns, and a rank from 1 to its rows"
            )
        if not tiled and (size.rows > MOST_ROWS or size.columns > MOST_COLUMNS):
            raise TooLargeError(
                f"a comparison generates at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns, "
                f"not {size.rows:,} x {size.columns:,}"
            )
        tallest_tile = max(height or SCORED_TILE_ROWS for height in self.tile_rows)
        rows = min(size.rows, tallest_tile) if tiled else size.rows
        if rows * self.directions > MOST_COUNTS:
            raise TooLargeError(f"{rows:,} rows allow at most {MOST_COUNTS // rows} directions")

    def circuits(self, noisy: bool) -> list[DivideOptions]:
        """The distinct ways to build the circuit, each with its method settled for all backends.

        A setting is left out where it does not apply, provided that it applies somewhere.
        """
        swept = {name: getattr(self, name) for name in DivideOptions.model_fields}
        some_qpe = set(swept["method"]) != {"block-encoding"}
        some_steps = set(swept["simulation"]) != {"exact"}
        asks_for_qpe = some_steps or set(swept["clock_qubits"]) != {None}
        some_fitted = "fitted" in swept["compile"]
        default = "qpe" if asks_for_qpe else DivideOptions().method_on(noisy or some_fitted)
        found = []
        for values in product(*swept.values()):
            chosen = dict(zip(swept, values, strict=True))
            if chosen["method"] == "block-encoding" and some_qpe:
                chosen |= {"clock_qubits": None, "simulation": "exact"}
            if chosen["simulation"] == "exact" and some_steps:
                chosen["steps"] = None
            chosen["method"] = chosen["method"] or default
            if chosen["method"] == "qpe" and "block-encoding" in swept["method"]:
                chosen["compile"] = None
            found.append(DivideOptions(**chosen))
        return list(dict.fromkeys(found))


def read_plan(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, `backends` among them."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the plan {path}: {error}") from error
