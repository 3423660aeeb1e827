"""The record of one cell: one case on one backend. It holds everything that a report needs."""

import hashlib
import json
from datetime import datetime
from typing import Annotated, Final, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from qdca_core.compare.sweep import Size
from qdca_core.options import DivideOptions, Method

FORMAT: Final = 1

Status = Literal["done", "refused", "capped", "failed"]
_Whole = Annotated[int, Field(ge=0)]
_Amount = Annotated[float, Field(ge=0)]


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

    @property
    def options(self) -> DivideOptions:
        return DivideOptions.among(dict(self))

    @property
    def identity(self) -> str:
        """Renaming a file does not make its cases new."""
        return digest(
            {name: value for name, value in self.identifying().items() if name != "matrix"}
        )


class Measurement(_Stored):
    """What a backend returned, beside what it should have. Arrays are (directions, rows)."""

    counts: list[list[_Whole]] | list[list[_Amount]]
    shots: list[Annotated[int, Field(ge=1)]]
    exact: list[list[_Amount]]
    """The reference's chance that a shot is kept and reads each row."""
    anchors: list[_Whole] | None
    """The planted anchors of a generated matrix."""
    clock_qubits: int | None
    steps: int | None
    qubits: int | None
    two_qubit_gates: int | None
    depth: int | None
    lowering_seconds: _Amount
    running_seconds: _Amount
    job_ids: list[str]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        widths = {len(row) for row in (*self.counts, *self.exact)}
        if not len(self.counts) == len(self.exact) == len(self.shots) or len(widths) != 1:
            raise ValueError("counts, exact and shots differ in shape")
        if any(anchor >= len(self.counts[0]) for anchor in self.anchors or ()):
            raise ValueError("an anchor is not a row")
        return self


class Record(_Stored):
    """A finished cell. Without a `measurement`, `reason` says why."""

    format: Literal[1] = FORMAT
    key: str
    backend: str
    case: Case
    sampling_seed: int
    status: Status
    reason: str = ""
    measurement: Measurement | None = None
    cost_usd: _Amount = 0.0
    versions: dict[str, str]
    """Of the process that ran the cell."""
    machine: str
    """The machine that started the comparison; `worker` is the one that ran the cell."""
    worker: str
    finished: Annotated[datetime, AwareDatetime]
