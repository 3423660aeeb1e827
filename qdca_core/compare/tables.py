"""A comparison as tables: text for the terminal and the page, numbers for CSV."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from qdca_core.compare import formatting
from qdca_core.compare.comparison import Series
from qdca_core.compare.scores import Interval
from qdca_core.compare.summary import Group
from qdca_core.io import csv_text

COLUMNS: Mapping[str, tuple[str, Callable[[Interval], str]]] = {
    "fidelity": ("Fidelity", formatting.fidelity),
    "acceptance": ("Accepted", partial(formatting.share, digits=1)),
    "top_row": ("Top row right", formatting.share),
    "anchors": ("Anchors by vote", formatting.share),
    "qubits": ("Qubits", lambda n: formatting.whole(n.value)),
    "two_qubit_gates": ("2q gates", lambda n: formatting.whole(n.value)),
    "depth": ("Depth", lambda n: formatting.whole(n.value)),
    "fit_error": ("Fit error", lambda n: f"{n.value:.3f}"),
    "lowering_seconds": ("Compile (s)", lambda n: formatting.seconds(n.value)),
    "running_seconds": ("Run (s)", lambda n: formatting.seconds(n.value)),
    "anchors_found": ("Anchors found", partial(formatting.ranged, "{:.0%}".format)),
    "error": ("Error", partial(formatting.ranged, "{:.2%}".format)),
    "converged": ("Converged", lambda n: f"{n.value:.0%}"),
    "shots": ("Shots", partial(formatting.ranged, formatting.whole)),
    "rows_checked": ("Rows read", partial(formatting.ranged, formatting.whole)),
    "circuits": ("Circuits", lambda n: formatting.whole(n.value)),
    "price_usd": ("Device's price", partial(formatting.ranged, formatting.dollars)),
    "seconds": ("Seconds", lambda n: formatting.seconds(n.value)),
}
"""For each quantity of a `Group`: its heading, and how its value is written."""


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(csv_text(v) if isinstance(v, str) else v for v in row.values())
    return text.getvalue()


def verdict_line(series: Series, groups: Sequence[Group]) -> dict[str, str]:
    """A backend's line in the table of verdicts."""
    records = [cell.record for cell in (*series.cells, *series.job_cells)]
    return {
        "Backend": formatting.name(series),
        "From the reference": formatting.verdict(series),
        "p": formatting.p_value(series),
        "Fidelity": fidelity_range(series, groups),
        "Cases run": f"{len(series.measurements)} of {len(series.cells)}",
        "Spent": formatting.dollars(sum(record.cost_usd for record in records)),
    }


def fidelity_range(series: Series, groups: Sequence[Group]) -> str:
    scored = (group.values.get("fidelity", {}).get(series) for group in groups)
    values = sorted(interval.value for interval in scored if interval)
    return formatting.span(f"{value:z.2f}" for value in values)


def quantities(groups: Sequence[Group]) -> list[str]:
    """The columns that some group has."""
    return [name for name in COLUMNS if any(name in group.values for group in groups)]


def line(group: Group, series: Series, names: Sequence[str]) -> list[str]:
    """A backend's values in one group; empty if it has none."""
    found = [group.values.get(name, {}).get(series) for name in names]
    texts = (
        COLUMNS[n][1](v) if v else formatting.ABSENT for n, v in zip(names, found, strict=True)
    )
    return list(texts) if any(found) else []


def left_out(group: Group) -> str:
    names = formatting.listed(COLUMNS[name][0].lower() for name in group.saturated)
    return f"left out, as no backend under test scores below 100%: {names}"


def noise_models(every: Sequence[Series]) -> list[dict[str, str]]:
    """What each noisy backend's errors are, and where the figures came from."""
    return [
        {
            "Backend": formatting.name(series),
            "Noise": noise.description,
            "Figures from": noise.source,
            "2q error": formatting.rate(noise.two_qubit_error),
            "1q error": formatting.rate(noise.one_qubit_error),
            "Readout error": formatting.rate(noise.readout_error),
        }
        for series in every
        if (noise := series.noise_model)
    ]


def unlike_noise_models(every: Sequence[Series]) -> str:
    """A warning if nominal profiles stand beside measured calibrations; otherwise empty."""
    nominal, measured = (
        ", ".join(
            formatting.name(series)
            for series in every
            if series.noise_model and series.noise_model.nominal is kind
        )
        for kind in (True, False)
    )
    if not (nominal and measured):
        return ""
    return (
        f"These noise models do not rank the devices. A nominal profile ({nominal}) gives every "
        f"qubit the same typical errors, while a measured calibration ({measured}) lets the "
        "compiler pick the best qubits. One device can score very differently under the two."
    )
