"""What the studies of `qdca reproduce` share: the look of their plots, and their files."""

import io
import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from qdca_core.compare.charts import FAINT
from qdca_core.compare.store import claim
from qdca_core.compare.tables import as_csv
from qdca_core.installation import versions
from qdca_core.io import write_atomically

_Finding = TypeVar("_Finding")

FORMAT = 2
WIDTH = 10.0  # inches

_STYLE = {
    "text.parse_math": False,  # a label with two dollar signs is still a label
    "svg.fonttype": "none",
    "svg.hashsalt": "qdca",  # the same plot gives the same file
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "lines.markersize": 5,
    "lines.linewidth": 1.2,
}


def run_study(
    name: str,
    sizes: Sequence[Any],
    study: Callable[[Any], _Finding],
    draw: Callable[[list[_Finding], Figure], None],
    out: str | PathLike[str] | None,
    seed: int,
    progress: Callable[[int, int], None] | None,
) -> list[_Finding]:
    """`study` each size. With `out`, write the findings there as NAME.json, .csv and .svg."""
    files = [f"{name}.{kind}" for kind in ("json", "csv", "svg")]
    directory, findings = None if out is None else claim(Path(out), files), list[Any]()
    for size in sizes:
        if progress:
            progress(len(findings), len(sizes))
        findings.append(study(size))
    if directory:
        rows = [asdict(finding) for finding in findings]
        stored = {"format": FORMAT, "seed": seed, "versions": versions(), "findings": rows}
        texts = json.dumps(stored, indent=2), as_csv(rows), _svg(partial(draw, findings))
        for file, text in zip(files, texts, strict=True):
            write_atomically(directory / file, text)
    return findings


def _svg(draw: Callable[[Figure], None]) -> str:
    """What `draw` puts on a new figure, whatever the user's own Matplotlib settings are."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The text stays text, so the viewer's fonts draw it, not Matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, text = Figure(layout="constrained"), io.StringIO()
        draw(figure)
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def plain_ticks(axis: Axis) -> None:
    """Label a logarithmic axis without mathtext."""
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: _plain(value, axis.get_view_interval()[1]))
    )
    axis.set_minor_formatter(NullFormatter())


def _plain(value: float, largest: float) -> str:
    if largest < 1e6 or value < 1:
        return f"{value:,g}"
    exponent = f"{value:.0e}".partition("e+")[2].removeprefix("0")
    return "10" + exponent.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
