"""Running a comparison: find the missing cells, hand them out, store each as it arrives."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from qdca_core.api.estimate import estimate
from qdca_core.backends.contract import Backend
from qdca_core.compare import inputs
from qdca_core.compare.cells import run_cell
from qdca_core.compare.collector import Collector, Progress
from qdca_core.compare.compared_backends import ComparedBackend, load_all
from qdca_core.compare.comparison import Comparison
from qdca_core.compare.executors import open_executor
from qdca_core.compare.formatting import counted
from qdca_core.compare.measuring import Subject
from qdca_core.compare.records import Case, Record, digest
from qdca_core.compare.reporting import FILES, write_report
from qdca_core.compare.store import Store, claim
from qdca_core.compare.sweep import Sweep, read_plan
from qdca_core.errors import InputError
from qdca_core.execution import SharedCap, ask_for_cap, checked_cap, quote
from qdca_core.io import Dataset


def compare(
    backends: str | Backend[Any] | Iterable[str | Backend[Any]] | None = None,
    out: str | PathLike[str] | None = None,
    *,
    plan: str | PathLike[str] | None = None,
    matrix: object = None,
    rank: int | Literal["auto"] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    max_cost: float | None = None,
    progress: Progress | None = None,
    **sweep: object,
) -> Comparison:
    """Run the same problems on each backend, the reference and the two controls.

    Args:
        backends: Config strings or backend objects; by default the installed local simulators.
        out: The folder for records and the report. Cells that it holds are not run again, and
            all of them are returned. Without it, nothing is written.
        plan: A TOML file of `backends` and `sweep` settings; arguments override it.
        matrix: The user's own matrix, with its `rank`, in place of generated ones.
        rank: How many anchors `matrix` has, or `"auto"`.
        jobs: How many local processes run cells.
        scheduler: The address of a Dask cluster that runs them instead.
        max_cost: The most that all paid backends together may spend, in US dollars.
        progress: Called with the cells finished, all the cells, and the newest record (None at
            the start).
        **sweep: `sizes`, `noise`, `shots`, `seeds`, `mitigate`, `error_rate`, `tile_rows` and the
            circuit options, each one value or a list; the number of `directions`; and `whole_job`,
            which by default is run on the backends that cost nothing.
    """
    settings = (read_plan(Path(plan)) if plan is not None else {}) | sweep
    listed: Any = settings.pop("backends", None)
    planned, dataset = _settle(settings, matrix, rank)
    store = Store(Path(out)) if out is not None else None
    records = {record.key: record for record in store.all()} if store else {}
    compared = load_all(
        listed if backends is None else backends, planned.error_rate, records.values()
    )
    if "seeds" not in settings and any(each.paid for each in compared):
        planned = planned.model_copy(update={"seeds": (0,)})
    cases = inputs.cases(planned, any(each.noisy for each in compared), dataset)
    cells = [
        (each, case)
        for case in cases
        for each in compared
        if planned.whole_job or not (case.whole_job and each.paid)
    ]
    finished = {key for key, record in records.items() if record.result}
    missing = [(each, case) for each, case in cells if each.key(case) not in finished]
    spent = sum(record.cost_usd for record in records.values())
    cap, total = _agreed_cap(missing, compared, max_cost, spent, dataset), len(cells)

    with open_executor(jobs, scheduler) as executor:
        if out is not None:
            claim(Path(out), FILES)
        comparison_id = store.create() if store else None
        if store and not comparison_id and any(each.paid for each, _ in missing):
            raise InputError(
                f"without {store.folder / 'comparison-id'} the jobs of unfinished cells cannot be "
                "found, so nothing was sent. Restore the file, or delete it to pay for them anew"
            )
        key = comparison_id or digest([case.identity for case in cases if not case.whole_job])
        shared = None if cap is None else SharedCap(key, cap, _receipts(records.values()))
        with Collector(records, store, progress, total - len(missing), total) as collector:
            here = [(e, case) for e, case in missing if executor is None or e.stays_in_parent]
            for each, case in missing:
                if executor is not None and not each.stays_in_parent:
                    collector.send(each.assign(Subject(case, dataset), comparison_id), executor)
            for case, of_case in groupby(here, key=itemgetter(1)):
                subject = Subject(case, dataset)
                for each, _ in of_case:
                    collector.add(
                        run_cell(each.assign(subject, comparison_id), each.backend, shared)
                    )

    comparison = Comparison(records.values())
    if out is not None:
        write_report(comparison, Path(out))
    return comparison


def _settle(
    settings: dict[str, object], matrix: object, rank: int | str | None
) -> tuple[Sweep, Dataset | None]:
    plan = Sweep.of(settings)
    if matrix is None:
        if rank is not None:
            raise InputError("rank goes with a supplied matrix; a size has its own, as in 16x8:3")
        if "tile_rows" in settings:
            raise InputError(
                "tile_rows goes with a supplied matrix; a generated one is one circuit"
            )
        return plan, None
    if settings.keys() & {"sizes", "noise"}:
        raise InputError("sizes and noise describe generated matrices, not a supplied one")
    return inputs.supplied(matrix, rank, plan)


def _agreed_cap(
    missing: list[tuple[ComparedBackend, Case]],
    compared: list[ComparedBackend],
    max_cost: float | None,
    spent: float,
    dataset: Dataset | None,
) -> float | None:
    """The lowest cap that was given anywhere. A paid backend that has none needs a yes first."""
    own = {each.name: getattr(each.backend, "max_cost", None) for each in compared if each.paid}
    caps = [checked_cap(cap) for cap in (max_cost, *own.values()) if cap is not None]
    paid = [(each, case) for each, case in missing if each.paid]
    if max_cost is None and any(own[each.name] is None for each, _ in paid):
        names = ", ".join(dict.fromkeys(each.name for each, _ in paid))
        what = f"{counted(len(paid), 'cell')} on {names}"
        caps.append(ask_for_cap(what, sum(_price(*cell, dataset) for cell in paid), spent))
    return min(caps, default=None)


def _receipts(records: Iterable[Record]) -> dict[str, float]:
    """What the finished cells cost. A folder can outlive its journal, or move to a new machine."""
    return {
        record.result.job_ids[0]: record.cost_usd
        for record in records
        if record.result and record.result.job_ids
    }


def _price(each: ComparedBackend, case: Case, dataset: Dataset | None) -> float:
    """What the cap must reserve for a cell; for a whole job, by its forecast."""
    assert each.backend is not None
    cost = each.backend.capabilities.cost
    if case.whole_job:
        matrix, _ = Subject(case, dataset).matrix
        options: dict[str, Any] = case.options.model_dump() | {"tile_rows": case.tile_rows}
        forecast = estimate(matrix, case.size.rank, each.backend, **options)
        return cost(forecast.tasks, forecast.shots)
    bodies = (
        [[case.shots]] * case.directions if case.tile_rows else [[case.shots] * case.directions]
    )
    quoted = quote(each.backend, [bodies])
    return cost(quoted.tasks, quoted.shots)
