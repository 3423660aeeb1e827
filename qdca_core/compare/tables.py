"""A comparison as tables: text for the terminal and the page, numbers for CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from qdca_core.compare import formatting
from qdca_core.compare.comparison import Cell, Comparison, Series
from qdca_core.io import csv_text


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(csv_text(v) if isinstance(v, str) else v for v in row.values())
    return text.getvalue()


def summary(series: Series) -> dict[str, str]:
    """A backend's line in the table of verdicts."""
    scored = [cell.scores.fidelity for cell in series.cells if cell.scores]
    fidelities = sorted(interval.value for interval in scored if interval)
    ends = dict.fromkeys(f"{value:z.2f}" for value in fidelities[:1] + fidelities[-1:])
    spent = sum(m.lowering_seconds + m.running_seconds for m in series.measurements)
    return {
        "Backend": formatting.name(series),
        "From the reference": formatting.verdict(series),
        "p": formatting.p_value(series),
        "Fidelity": " to ".join(ends) or formatting.ABSENT,
        "Cases run": f"{len(scored)} of {len(series.cells)}",
        "Seconds": formatting.seconds(spent) if scored else formatting.ABSENT,
        "Cost": formatting.dollars(sum(cell.record.cost_usd for cell in series.cells)),
    }


def details(cell: Cell) -> dict[str, str]:
    """A cell's scores and costs; empty if it has no counts."""
    scores, measured = cell.scores, cell.record.measurement
    if scores is None or measured is None:
        return {}
    return {
        "Fidelity": formatting.fidelity(scores.fidelity),
        "Accepted": formatting.share(scores.acceptance, 1),
        "Top row right": formatting.share(scores.top_row),
        "Anchors found": formatting.share(scores.anchors),
        "Qubits": formatting.whole(measured.qubits),
        "2q gates": formatting.whole(measured.two_qubit_gates),
        "Depth": formatting.whole(measured.depth),
        "Lower (s)": formatting.seconds(measured.lowering_seconds),
        "Run (s)": formatting.seconds(measured.running_seconds),
        "Cost": formatting.dollars(cell.record.cost_usd),
    }


def by_case(comparison: Comparison) -> dict[str, list[tuple[Series, Cell]]]:
    """The cells under the caption of their case, in reading order."""
    captions = formatting.Captions(record.case for record in comparison.records)
    groups: dict[str, list[tuple[Series, Cell]]] = {}
    for series, cell in comparison.cells:
        groups.setdefault(captions.case(cell.case), []).append((series, cell))
    return groups


def headings(comparison: Comparison) -> list[str]:
    """The columns of `details`; none if no cell has counts."""
    return list(next(filter(None, (details(cell) for _, cell in comparison.cells)), {}))
