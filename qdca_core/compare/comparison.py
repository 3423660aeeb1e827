"""Records merged and scored: what every table and plot is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np

from qdca_core.compare import verdicts
from qdca_core.compare.records import Case, Measurement, Record, digest
from qdca_core.compare.scores import Scores, score
from qdca_core.ir import Array

REFERENCE, CONTROL = "numpy", "uniform"

_SCORES = ("fidelity", "acceptance", "top_row", "anchors")
_MEASURED = ("qubits", "two_qubit_gates", "depth", "lowering_seconds", "running_seconds")


@dataclass(frozen=True, eq=False)
class Cell:
    """A record, with its scores if it has counts."""

    record: Record

    @cached_property
    def scores(self) -> Scores | None:
        if (measured := self.record.measurement) is None:
            return None
        anchors = None if measured.anchors is None else np.array(measured.anchors)
        return score(*_arrays(measured), anchors, self.case.size.rank, self._rng(measured))

    @cached_property
    def departures(self) -> Array | None:
        if (measured := self.record.measurement) is None:
            return None
        return verdicts.departures(*_arrays(measured), self._rng(measured))

    def _rng(self, measured: Measurement) -> np.random.Generator:
        """The same record always scores the same, and two runs of a cell are independent."""
        return np.random.default_rng(int(digest(self.record.sampling_seed, measured.counts), 16))

    @property
    def case(self) -> Case:
        return self.record.case


@dataclass(frozen=True, eq=False)
class Series:
    """The cells of one config string, under one set of versions, from one machine."""

    label: str
    cells: list[Cell]
    p_value: float | None
    """None if no cell has counts."""

    @property
    def first(self) -> Record:
        return self.cells[0].record

    @property
    def is_baseline(self) -> bool:
        return self.first.backend in (REFERENCE, CONTROL)

    @property
    def distinguishable(self) -> bool | None:
        """Whether its counts differ from the reference's by more than chance allows."""
        return None if self.p_value is None else self.p_value <= verdicts.FALSE_ALARM_RATE

    @property
    def measurements(self) -> list[Measurement]:
        return [cell.record.measurement for cell in self.cells if cell.record.measurement]


class Comparison(Sequence[dict[str, Any]]):
    """One flat dictionary per cell, so `pandas.DataFrame(comparison)` is the whole table.

    `records` has the raw counts, and `series` each backend's verdict.
    """

    def __init__(self, records: Iterable[Record]) -> None:
        self.records = sorted(_current(records), key=_reading_order)
        groups: dict[tuple[str, str, str], list[Record]] = {}
        for record in sorted(self.records, key=_backend_order):
            origin = (record.backend, record.machine, digest(record.versions))
            groups.setdefault(origin, []).append(record)
        firsts = [group[0] for group in groups.values()]
        self.series = [_series(_label(group[0], firsts), group) for group in groups.values()]
        pairs = [(series, cell) for series in self.series for cell in series.cells]
        self.cells = sorted(pairs, key=lambda pair: _reading_order(pair[1].record))
        self._rows = [_row(series, cell) for series, cell in self.cells]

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
        if measured := record.measurement:
            results[record.key, record.machine, digest(record.versions, measured.counts)] = record
    return [*results.values(), *(record for record in latest.values() if not record.measurement)]


def _reading_order(record: Record) -> tuple[object, ...]:
    case = record.case
    sizes = (case.method, case.simulation, case.clock_qubits or 0, case.steps or 0)
    circuit = (*sizes, str(case.options))
    run = (case.directions, case.shots, case.seed)
    return (case.size, case.matrix or "", case.noise, *circuit, *run, case.inputs_hash)


def _backend_order(record: Record) -> tuple[object, ...]:
    """The reference first and the control last, so that they bracket the rest."""
    return record.backend != REFERENCE, record.backend == CONTROL, record.backend, record.machine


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
    cells = [Cell(record) for record in records]
    tested = [cell.departures for cell in cells if cell.departures is not None]
    return Series(label, cells, verdicts.p_value(tested) if tested else None)


def _row(series: Series, cell: Cell) -> dict[str, Any]:
    record, case, measured = cell.record, cell.case, cell.record.measurement
    row: dict[str, Any] = {"series": series.label, "backend": record.backend}
    row |= {"matrix": case.matrix, **case.size._asdict()}
    row |= case.model_dump(exclude={"matrix", "size", "inputs_hash"})
    if measured:
        row |= {"clock_qubits": measured.clock_qubits, "steps": measured.steps}
    row |= {"status": record.status, "reason": record.reason}
    for name in _SCORES:
        interval = getattr(cell.scores, name, None) or (None, None, None)
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
    row["kept"] = sum(map(sum, measured.counts)) if measured else None
    row |= {name: getattr(measured, name, None) for name in _MEASURED}
    return row | {
        "cost_usd": record.cost_usd,
        "distinguishable": series.distinguishable,
        "p_value": series.p_value,
        "job_ids": " ".join(measured.job_ids) if measured else "",
        "machine": record.machine,
        "versions": versions_text(record),
        "inputs_hash": case.inputs_hash,
        "key": record.key,
        "finished": record.finished.isoformat(timespec="seconds"),
    }


def versions_text(record: Record) -> str:
    return ", ".join(f"{package} {version}" for package, version in record.versions.items())
