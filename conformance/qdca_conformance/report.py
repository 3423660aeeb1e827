"""The result of a run, which is also the format of the JSON report."""

from collections import Counter
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, computed_field

Route: TypeAlias = Literal["native", "gates"]
Status: TypeAlias = Literal["passed", "measured", "failed", "skipped"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Failure(_Record):
    """What went in, what should have come out, what did, and the usual reason."""

    input: str
    expected: str
    observed: str
    likely_cause: str

    def __str__(self) -> str:
        lines = (f"{name.replace('_', ' ') + ':':14}{text}" for name, text in self)
        return "\n".join(line.replace("\n", "\n" + " " * 14) for line in lines)


class Distance(_Record):
    """Total variation distance from the ideal outcomes; the true one lies in [low, high]."""

    estimate: float
    low: float
    high: float
    allowed: float
    """The most that noise could explain in a circuit of this size."""

    def __str__(self) -> str:
        return f"distance {self.estimate:.3f} [{self.low:.3f}, {self.high:.3f}]"


class CheckResult(_Record):
    """One check on one route. `measured` is a noisy backend's pass: it comes with a distance."""

    name: str
    route: Route
    status: Status
    seconds: float
    circuits: int
    shots: int
    distance: Distance | None = None
    failure: Failure | None = None
    skipped_because: str | None = None


class Report(_Record):
    """A whole run. `Report.model_validate_json` reads one back, and refuses other versions."""

    format: Literal["qdca-conformance-report"] = "qdca-conformance-report"
    version: Literal[1] = 1
    backend: str
    capabilities: dict[str, Any]
    versions: dict[str, str]
    seed: int
    cost_usd: float
    false_failure_rate: float
    complete: bool
    """False if only some of the checks were asked for."""
    results: tuple[CheckResult, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[Status, int]:
        return dict(Counter(result.status for result in self.results))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Literal["passed", "passed within noise", "failed"]:
        if self.failures or not any(result.circuits for result in self.results):
            return "failed"
        return "passed within noise" if "measured" in self.counts else "passed"

    @property
    def passed(self) -> bool:
        return self.verdict != "failed"

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.results if result.status == "failed"]
