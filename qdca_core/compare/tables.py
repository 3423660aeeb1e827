"""A comparison as tables: text for the terminal and the page, numbers for CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from qdca_core.compare import wording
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
        "Backend": wording.name(series),
        "From the reference": wording.verdict(series),
        "p": wording.p_value(series),
        "Fidelity": " to ".join(ends) or wording.ABSENT,
        "Cases run": f"{len(scored)} of {len(series.cells)}",
        "Seconds": wording.seconds(spent) if scored else wording.ABSENT,
        "Cost": wording.dollars(sum(cell.record.cost_usd for cell in series.cells)),
    }


def details(cell: Cell) -> dict[str, str]:
    """A cell's scores and costs; empty if it has no counts."""
    scores, measured = cell.scores, cell.record.measurement
    if scores is None or measured is None:
        return {}
    return {
        "Fidelity": wording.fidelity(scores.fidelity),
        "Accepted": wording.share(scores.acceptance, 1),
        "Top row right": wording.share(scores.top_row),
        "Anchors found": wording.share(scores.anchors),
        "Qubits": wording.whole(measured.qubits),
        "2q gates": wording.whole(measured.two_qubit_gates),
        "Depth": wording.whole(measured.depth),
        "Lower (s)": wording.seconds(measured.lowering_seconds),
        "Run (s)": wording.seconds(measured.running_seconds),
        "Cost": wording.dollars(cell.record.cost_usd),
    }


def by_case(comparison: Comparison) -> dict[str, list[tuple[Series, Cell]]]:
    """The cells under the caption of their case, in reading order."""
    captions = wording.Captions(record.case for record in comparison.records)
    groups: dict[str, list[tuple[Series, Cell]]] = {}
    for series, cell in comparison.cells:
        groups.setdefault(captions.case(cell.case), []).append((series, cell))
    return groups


def headings(comparison: Comparison) -> list[str]:
    """The columns of `details`; none if no cell has counts."""
    return list(next(filter(None, (details(cell) for _, cell in comparison.cells)), {}))
