"""The look of the plots that `reproduce` draws, and turning one into SVG."""

import io
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from qdca_core.compare.charts import FAINT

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


def svg(draw: Callable[[Figure], None]) -> str:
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
