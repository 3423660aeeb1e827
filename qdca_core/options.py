"""Options, declared once. Keyword arguments, flags and sweeps are generated from these models.

The command line imports this module to build its help, so it must not import NumPy.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator, model_validator

from qdca_core.errors import InputError, TooLargeError

Method: TypeAlias = Literal["qpe", "block-encoding"]
Simulation: TypeAlias = Literal["exact", "trotter", "swap"]
Mitigation: TypeAlias = Literal["readout", "none"]
Dialect: TypeAlias = Literal["standard", "qiskit", "cirq", "braket", "pennylane"]
Refine: TypeAlias = Literal["average", "als", "none"]
Convention: TypeAlias = Literal["shares", "unit-shares", "sum-to-one"]
_Function = TypeVar("_Function", bound=Callable[..., Any])

DEFAULT_STRATEGY = "adaptive"
LONGEST_CLOCK = 16
# The longest side of X for which a stepped simulation is built at all.
LARGEST_STEPPED = {"trotter": 128, "swap": 8}
FITTED_ROWS, FITTED_COLUMNS, FITTED_ENTRIES = 64, 16, 256


def can_fit(shape: tuple[int, ...]) -> bool:
    """Whether a circuit can be fitted to a matrix of this shape in about a second."""
    rows, columns = shape
    return rows <= FITTED_ROWS and columns <= FITTED_COLUMNS and rows * columns <= FITTED_ENTRIES


def _count(value: object, parse: Callable[[object], int]) -> int:
    with suppress(ValidationError):
        if not isinstance(value, bool) and (count := parse(value)) >= 1:
            return count
    raise ValueError("must be a whole number of at least 1")


def _tile_rows(value: object, parse: Callable[[object], object]) -> object:
    with suppress(ValidationError):
        if not isinstance(rows := parse(value), int) or rows >= 2:
            return rows
    raise ValueError("must be a whole number of at least 2, or 'all'")


Count: TypeAlias = Annotated[int, WrapValidator(_count)]


class Options(BaseModel):
    """A group of options. Each field has a default, and its docstring is the flag's help."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    def __init__(self, **given: Any) -> None:
        try:
            super().__init__(**given)
        except ValidationError as error:
            refuse_unknown(given, type(self))
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
                raise cause from None
            problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
            raise InputError(f"{first['loc'][0]} {problem}, not {first['input']!r}") from None

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """This group's options, out of keyword arguments that hold other groups' too."""
        return cls(**{name: given[name] for name in cls.model_fields if name in given})


class DivideOptions(Options):
    """How the divide circuit is built. Every function that builds one takes these as keywords."""

    model_config = ConfigDict(title="Circuit")

    method: Method | None = None
    """By default QPE, or block encoding on a noisy backend."""
    simulation: Simulation = "exact"
    """How the Hamiltonian is simulated."""
    clock_qubits: Count | None = None
    """By default sized from the spectrum."""
    steps: Count | None = None
    """Steps per clock tick of a stepped simulation; by default from an error bound."""
    compile: Literal["fitted", "exact"] | None = None
    """A short approximate circuit, or the exact one. By default small ones are fitted if noisy."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.clock_qubits is not None and self.clock_qubits > LONGEST_CLOCK:
            raise TooLargeError(
                f"clock_qubits is {self.clock_qubits}; the limit is {LONGEST_CLOCK}"
            )
        if self.steps is not None and self.simulation == "exact":
            raise InputError("steps needs simulation 'trotter' or 'swap'")
        if self.method == "block-encoding" and self._asks_for_qpe:
            raise InputError("block encoding has no clock: clock_qubits and simulation need 'qpe'")
        if self.compile == "fitted" and (self.method == "qpe" or self._asks_for_qpe):
            raise InputError("a fitted circuit is a block encoding: QPE needs compile 'exact'")
        return self

    @property
    def _asks_for_qpe(self) -> bool:
        return self.clock_qubits is not None or self.simulation != "exact"

    def method_on(self, noisy: bool) -> Method:
        """The method given; otherwise QPE, or the shallower block encoding under noise."""
        shallow = self.compile == "fitted" or (noisy and not self._asks_for_qpe)
        return self.method or ("block-encoding" if shallow else "qpe")

    def check_shape(self, shape: tuple[int, ...]) -> None:
        """Refuse a matrix too large for the simulation or the fit, before it is decomposed."""
        if self.compile == "fitted" and not can_fit(shape):
            raise TooLargeError(
                f"compile 'fitted' takes at most {FITTED_ROWS} rows, {FITTED_COLUMNS} columns and "
                f"{FITTED_ENTRIES} entries, not {shape[0]} x {shape[1]}; "
                "'exact' has no such limit"
            )
        if max(shape) > LARGEST_STEPPED.get(self.simulation, max(shape)):
            raise TooLargeError(
                f"simulation {self.simulation!r} takes at most {LARGEST_STEPPED[self.simulation]} "
                f"rows and columns, not {shape[0]} x {shape[1]}; 'exact' has no such limit"
            )

    def identifying(self) -> dict[str, Any]:
        """What a stored run is hashed by. A new option at its default changes no stored hash."""
        always_hashed = {"method", "simulation", "clock_qubits", "steps"}
        return self.model_dump(include=always_hashed) | self.model_dump(exclude_defaults=True)


class SearchOptions(Options):
    """How the adaptive strategy divides the matrix."""

    model_config = ConfigDict(title="Circuit")

    tile_rows: Annotated[int | Literal["all"] | None, WrapValidator(_tile_rows)] = None
    """Rows per circuit, or all for one circuit. By default what suits the backend and the rank."""


class MitigationOptions(Options):
    """What is done about a noisy backend's errors."""

    model_config = ConfigDict(title="Circuit")

    mitigate: Mitigation = "readout"
    """Undo readout errors, if the backend has a calibration."""


class FractionOptions(Options):
    """What the fractions mean."""

    model_config = ConfigDict(title="Endmembers")

    fractions: Convention = "shares"
    """Non-negative weights over their sum; the same on endmembers of length 1; or least squares
    constrained to sum to 1."""


class EndmemberOptions(FractionOptions):
    """How endmembers and fractions are made from the anchors."""

    refine: Refine = "average"
    """Average the rows near each anchor; alternate least squares, for data with no pure row; or
    keep the anchors."""


FACTOR_OPTIONS: tuple[type[Options], ...] = (
    DivideOptions,
    SearchOptions,
    MitigationOptions,
    EndmemberOptions,
)
"""The groups that `factor`, `qdca factor` and the estimator take."""


def refuse_unknown(given: Mapping[str, Any], *groups: type[Options]) -> None:
    """Raise an error that lists the options, if a keyword is in none of the `groups`."""
    known = [name for group in groups for name in group.model_fields]
    for name in given:
        if name not in known:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
            raise InputError(f"there is no option {name!r}.{hint} Options: {', '.join(known)}")


def resolved(given: Mapping[str, Any], *groups: type[Options]) -> dict[str, Any]:
    """Every option of the `groups`, checked, with defaults for those not given."""
    refuse_unknown(given, *groups)
    return {name: value for group in groups for name, value in group.among(given)}


def keywords_from(*groups: type[Options]) -> Callable[[_Function], _Function]:
    """Show the groups' fields in place of `**options`, to `help`, completion and scikit-learn."""

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        generated = [
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=field.default)
            for group in groups
            for name, field in group.model_fields.items()
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *generated])
        return function

    return decorate
