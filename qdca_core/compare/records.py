"""The record of one cell: one case on one backend. It holds everything that a report needs."""

import hashlib
import json
from datetime import datetime
from typing import Annotated, Any, Final, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from qdca_core.compare.sweep import Size
from qdca_core.options import DivideOptions, Method, Mitigation

FORMAT: Final = 2
"""Format 2 only adds fields, whose defaults describe a record of format 1."""
REFERENCE, CONTROLS = "numpy", ("leverage", "uniform")

Status = Literal["done", "refused", "capped", "failed"]
_Whole = Annotated[int, Field(ge=0)]
_Amount = Annotated[float, Field(ge=0)]
_Chance = Annotated[float, Field(ge=0, le=1 + 1e-6)]


def digest(*parts: object) -> str:
    """A hash of JSON values that does not depend on the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Problem(_Stored):
    matrix: str | None
    """The name of the user's matrix; None for a generated one."""
    inputs_hash: str
    size: Size
    noise: float


class Case(DivideOptions, _Problem):
    """One problem and one way to run it, the same for every backend."""

    model_config = ConfigDict(extra="ignore")

    method: Method
    directions: int
    shots: int
    seed: int
    mitigate: Mitigation | None = None
    """By default, samples are scored raw and a whole job mitigates as `factor` does."""
    tile_rows: int | None = None
    """If given, the sampled circuits are those of the reference's run on tiles of this height.
    A whole job without it takes the height that suits its backend."""
    whole_job: bool = False
    """The backend finds the anchors itself, so there are no `directions` and `shots`."""

    @property
    def options(self) -> DivideOptions:
        return DivideOptions.among(dict(self))

    @property
    def identity(self) -> str:
        """Renaming a file does not make its cases new."""
        return digest({k: v for k, v in self.identifying().items() if k != "matrix"})


class Measurement(_Stored):
    """What a backend returned, beside what it should have. Arrays are (directions, rows)."""

    counts: list[list[_Whole]] | list[list[_Amount]]
    shots: list[Annotated[int, Field(ge=1, le=10**18)]]
    exact: list[list[_Chance]]
    """The reference's chance that a shot is kept and reads each row."""
    mitigated: list[list[_Amount]] | None = None
    heights: list[Annotated[int, Field(ge=1)]] | None = None
    """The rows of each direction's tile. The entries past them are zero."""
    anchors: list[_Whole] | None
    """The planted anchors of a generated matrix."""
    clock_qubits: int | None
    steps: int | None
    qubits: _Whole | None
    two_qubit_gates: _Whole | None
    depth: _Whole | None
    fit_error: _Chance | None = None
    lowering_seconds: _Amount
    running_seconds: _Amount
    job_ids: list[str]

    @property
    def sampling_seconds(self) -> float:
        return self.lowering_seconds + self.running_seconds

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        tables: list[Any] = [self.counts, self.mitigated or self.counts, self.exact]
        lengths = {len(self.shots), len(self.heights or self.shots), *map(len, tables)}
        widths = {len(row) for table in tables for row in table}
        if len(lengths) != 1 or len(widths) != 1 or max(self.heights or [1]) > min(widths):
            raise ValueError("counts, exact, shots and heights differ in shape")
        if self.anchors is not None and max(self.anchors, default=min(widths)) >= min(widths):
            raise ValueError("an anchor is not a row")
        if max(map(sum, self.exact)) > 1 + 1e-6:
            raise ValueError("a direction's probabilities sum to more than 1")
        for table in tables[:2]:
            # Counts made from probabilities need not be whole, while `shots` is rounded.
            if any(sum(row) > shots + 0.5 for row, shots in zip(table, self.shots, strict=True)):
                raise ValueError("a direction has more counts than shots")
        return self


class WholeJob(_Stored):
    """What the search found on one backend, and what that took."""

    anchors: Annotated[list[_Whole], Field(min_length=1)]
    anchors_found: _Chance | None
    """The share of a generated matrix's planted anchors."""
    error: _Chance
    error_floor: _Chance
    """The error of the best fit of this rank."""
    converged: bool
    verdict: str
    shots: _Whole
    circuits: _Whole
    rows_checked: _Whole
    price_usd: _Amount
    """What the device charges, also where it was emulated."""
    seconds: _Amount
    job_ids: list[str]


class NoiseModel(_Stored):
    """A noisy backend's errors. Rates are medians, and None without a calibration."""

    description: str
    source: str = "not stated"
    nominal: bool | None = None
    two_qubit_error: _Chance | None = None
    one_qubit_error: _Chance | None = None
    readout_error: _Chance | None = None


class Record(_Stored):
    """A finished cell. Without a `measurement` or a `whole_job`, `reason` says why."""

    format: Literal[1, 2] = FORMAT
    key: str
    backend: str
    case: Case
    sampling_seed: int
    status: Status
    reason: str = ""
    measurement: Measurement | None = None
    whole_job: WholeJob | None = None
    noise_model: NoiseModel | None = None
    paid: bool | None = None
    """Whether the backend costs money. Format 1 does not say."""
    cost_usd: _Amount = 0.0
    versions: dict[str, str]
    """Of the process that ran the cell."""
    machine: str
    """The machine that started the comparison; `worker` is the one that ran the cell."""
    worker: str
    finished: Annotated[datetime, AwareDatetime]

    @property
    def result(self) -> Measurement | WholeJob | None:
        return self.whole_job if self.case.whole_job else self.measurement

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.status == "done") != (self.result is not None):
            raise ValueError(f"its status, {self.status}, does not fit its contents")
        if not 1 <= self.case.size.rank <= self.case.size.rows:
            raise ValueError(f"no matrix has the size {self.case.size}")
        if (job := self.whole_job) and max(
            job.rows_checked - 1, *job.anchors
        ) >= self.case.size.rows:
            raise ValueError("its whole job names more rows than the matrix has")
        return self
