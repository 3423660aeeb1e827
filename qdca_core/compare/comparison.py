"""Records merged and scored: what every table and plot is made from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, overload

import numpy as np

from qdca_core.compare import verdicts
from qdca_core.compare.records import (
    CONTROLS,
    REFERENCE,
    Case,
    Measurement,
    NoiseModel,
    Record,
    WholeJob,
    digest,
)
from qdca_core.compare.scores import Scores, score
from qdca_core.ir import Array

SCORES = ("fidelity", "acceptance", "top_row", "anchors")
MEASURED = (
    "qubits",
    "two_qubit_gates",
    "depth",
    "fit_error",
    "lowering_seconds",
    "running_seconds",
)


class Kind(StrEnum):
    """The sorts of backend, in the order that they are listed."""

    REFERENCE = "The reference: the exact answer"
    NOISE_FREE = "Without noise"
    NOISY = "With noise"
    PAID = "Paid devices"
    UNKNOWN = "Backends"
    """Format 1 does not say, nor does the record of a backend that failed to load."""
    CONTROL = "Controls, which ignore the direction"


@dataclass(frozen=True, eq=False)
class Cell:
    """A record, with its scores if it has counts."""

    record: Record
    repeat: int = 0
    """How many earlier cells of its series ran the same case."""

    @cached_property
    def scores(self) -> Scores | None:
        """Of the mitigated counts, if there are any. The same record always scores the same."""
        if (measured := self.record.measurement) is None:
            return None
        raw, shots, exact = _arrays(measured)
        counts = raw if measured.mitigated is None else np.array(measured.mitigated)
        anchors = None if measured.anchors is None else np.array(measured.anchors)
        rng = np.random.default_rng(int(digest(self.record.sampling_seed, measured.counts), 16))
        return score(counts, shots, exact, anchors, self.case.size.rank, rng, measured.heights)

    @cached_property
    def departures(self) -> Array | None:
        """Always of the raw counts."""
        if (measured := self.record.measurement) is None:
            return None
        seed = int(digest(self.case.identity, self.repeat), 16)
        return verdicts.departures(*_arrays(measured), seed)

    @property
    def case(self) -> Case:
        return self.record.case


@dataclass(frozen=True, eq=False)
class Series:
    """The cells of one config string, under one set of versions, from one machine."""

    label: str
    cells: list[Cell]
    job_cells: list[Cell]
    p_value: float | None
    """None if no cell has counts."""

    @property
    def first(self) -> Record:
        return (self.cells or self.job_cells)[0].record

    @cached_property
    def kind(self) -> Kind:
        if self.first.backend in (REFERENCE, *CONTROLS):
            return Kind.REFERENCE if self.first.backend == REFERENCE else Kind.CONTROL
        paid = {cell.record.paid for cell in (*self.cells, *self.job_cells)}
        if False not in paid:
            return Kind.PAID if True in paid else Kind.UNKNOWN
        return Kind.NOISY if self.noise_model else Kind.NOISE_FREE

    @property
    def is_baseline(self) -> bool:
        return self.kind in (Kind.REFERENCE, Kind.CONTROL)

    @property
    def is_control(self) -> bool:
        return self.kind is Kind.CONTROL

    @property
    def noise_model(self) -> NoiseModel | None:
        """As of its latest cell that has one."""
        records = [c.record for c in (*self.cells, *self.job_cells) if c.record.noise_model]
        return max(records, key=lambda record: record.finished).noise_model if records else None

    @property
    def distinguishable(self) -> bool | None:
        """Whether its counts differ from the reference's by more than chance allows."""
        return None if self.p_value is None else self.p_value <= verdicts.FALSE_ALARM_RATE

    @property
    def measurements(self) -> list[Measurement]:
        return [cell.record.measurement for cell in self.cells if cell.record.measurement]


class Comparison(Sequence[dict[str, Any]]):
    """One flat dictionary per cell, so `pandas.DataFrame(comparison)` is the whole table.

    `records` has the raw counts, and `series` each backend's verdict. `whole_jobs` is a table of
    the same kind, with one row for each search that a backend ran by itself.
    """

    def __init__(self, records: Iterable[Record]) -> None:
        current = sorted(_current(records), key=_reading_order)
        self.records = [record for record in current if not record.case.whole_job]
        groups: dict[tuple[str, str, str], list[Record]] = {}
        for record in sorted(current, key=lambda record: (record.backend, record.machine)):
            origin = (record.backend, record.machine, digest(record.versions))
            groups.setdefault(origin, []).append(record)
        firsts = [group[0] for group in groups.values()]
        self.series = [_series(_label(group[0], firsts), group) for group in groups.values()]
        self.series.sort(key=lambda series: list(Kind).index(series.kind))
        self.cells = _in_reading_order((s, cell) for s in self.series for cell in s.cells)
        self.job_cells = _in_reading_order((s, cell) for s in self.series for cell in s.job_cells)
        self._rows = [_row(series, cell) for series, cell in self.cells]
        self.whole_jobs = [_row(series, cell) for series, cell in self.job_cells]

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        return self._rows[index]

    def __repr__(self) -> str:
        return f"<Comparison of {len(self)} cells: {', '.join(s.label for s in self.series)}>"


def _arrays(measured: Measurement) -> tuple[Array, Array, Array]:
    return np.array(measured.counts), np.array(measured.shots), np.array(measured.exact)


def _current(records: Iterable[Record]) -> list[Record]:
    """Each result once, however often it was copied, and no failure that was tried again."""
    results: dict[object, Record] = {}
    latest: dict[object, Record] = {}
    for record in sorted(records, key=lambda record: record.finished):
        latest[record.backend, record.machine, record.case.identity] = record
        if result := record.result:
            content = result.counts if isinstance(result, Measurement) else result.seconds
            results[record.key, record.machine, digest(record.versions, content)] = record
    return [*results.values(), *(record for record in latest.values() if not record.result)]


def _in_reading_order(pairs: Iterable[tuple[Series, Cell]]) -> list[tuple[Series, Cell]]:
    return sorted(pairs, key=lambda pair: _reading_order(pair[1].record))


def _reading_order(record: Record) -> tuple[object, ...]:
    case = record.case
    sizes = (case.method, case.simulation, case.clock_qubits or 0, case.steps or 0)
    circuit = (*sizes, str(case.options), case.mitigate or "", case.tile_rows or 0)
    run = (case.directions, case.shots, case.seed)
    return (case.size, case.matrix or "", case.noise, *circuit, *run, case.inputs_hash)


def _label(record: Record, firsts: list[Record]) -> str:
    """The backend's name, and whatever else tells this series from the others."""
    namesakes = [other for other in firsts if other.backend == record.backend]
    differences = [
        f"{package} {version}"
        for package, version in sorted(record.versions.items())
        if any(other.versions.get(package) != version for other in namesakes)
    ]
    if any(other.machine != record.machine for other in firsts):
        differences.insert(0, record.machine)
    return f"{record.backend} ({', '.join(differences)})" if differences else record.backend


def _series(label: str, records: list[Record]) -> Series:
    cells, jobs, runs = list[Cell](), list[Cell](), Counter[Case]()
    for record in records:
        (jobs if record.case.whole_job else cells).append(Cell(record, runs[record.case]))
        runs[record.case] += 1
    tested = [cell.departures for cell in cells if cell.departures is not None]
    return Series(label, cells, jobs, verdicts.p_value(tested) if tested else None)


def _row(series: Series, cell: Cell) -> dict[str, Any]:
    record, case = cell.record, cell.case
    row: dict[str, Any] = {"series": series.label, "backend": record.backend}
    row |= {"matrix": case.matrix, **case.size._asdict()}
    row |= case.model_dump(exclude={"matrix", "size", "inputs_hash", "whole_job"})
    row |= {"status": record.status, "reason": record.reason}
    if case.whole_job:
        del row["directions"]
        row |= {name: getattr(record.whole_job, name, None) for name in WholeJob.model_fields}
        row["anchors"] = " ".join(map(str, row["anchors"] or ()))
    else:
        row |= _scored(series, cell)
    return row | {
        "cost_usd": record.cost_usd,
        "job_ids": " ".join(record.result.job_ids) if record.result else "",
        "machine": record.machine,
        "versions": versions_text(record),
        "inputs_hash": case.inputs_hash,
        "key": record.key,
        "finished": record.finished.isoformat(timespec="seconds"),
    }


def _scored(series: Series, cell: Cell) -> dict[str, Any]:
    measured, row = cell.record.measurement, dict[str, Any]()
    if measured:
        row |= {"clock_qubits": measured.clock_qubits, "steps": measured.steps}
    for name in SCORES:
        interval = getattr(cell.scores, name, None) or (None, None, None)
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
    row["kept"] = sum(map(sum, measured.counts)) if measured else None
    row |= {name: getattr(measured, name, None) for name in MEASURED}
    return row | {"distinguishable": series.distinguishable, "p_value": series.p_value}


def versions_text(record: Record) -> str:
    return ", ".join(f"{package} {version}" for package, version in record.versions.items())
