"""Writing a comparison out: `report.html`, `results.csv` and the plots."""

from base64 import b64encode
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from qdca_core.compare import formatting, scores, store, tables, verdicts
from qdca_core.compare.comparison import Comparison, versions_text
from qdca_core.compare.figures import MOST_BARS, Plots
from qdca_core.errors import InputError
from qdca_core.io import write_atomically

PAGE, TABLE = "report.html", "results.csv"
PLOTS = ("fidelity", "gates", "time", "distributions")
FILES = (PAGE, TABLE, *(f"{name}.svg" for name in PLOTS))


def report(*directories: str | PathLike[str], out: str | PathLike[str] | None = None) -> Comparison:
    """Merge the records in `directories`, running nothing, and write their report to `out`.

    Without `out`, nothing is written.
    """
    if not directories:
        raise InputError("name at least one comparison's folder")
    comparison = Comparison(store.load(map(Path, directories)))
    if out is not None:
        write_report(comparison, Path(out))
    return comparison


def write_report(comparison: Comparison, directory: Path) -> None:
    store.claim(directory, FILES)
    write_atomically(directory / TABLE, tables.as_csv(comparison))
    plots = Plots(comparison)
    drawn = plots.all()
    for name in PLOTS:
        if name in drawn:
            write_atomically(directory / f"{name}.svg", drawn[name])
        else:  # an earlier report's plot would pass for this one's
            (directory / f"{name}.svg").unlink(missing_ok=True)
    write_atomically(directory / PAGE, _page(comparison, plots, drawn))


def _page(comparison: Comparison, plots: Plots, drawn: dict[str, str]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    days = sorted({f"{record.finished:%Y-%m-%d}" for record in comparison.records})
    return environment.get_template(PAGE).render(
        comparison=comparison,
        tested=[series for series in comparison.series if not series.is_baseline],
        cases=tables.by_case(comparison),
        columns=tables.headings(comparison),
        dates=" to ".join(dict.fromkeys([days[0], days[-1]])),
        plots=plots,
        images={name: b64encode(svg.encode()).decode() for name, svg in drawn.items()},
        most_bars=MOST_BARS,
        confidence=f"{scores.CONFIDENCE:.0%}",
        false_alarms=f"{verdicts.FALSE_ALARM_RATE:.0%}",
        simulations=verdicts.SIMULATIONS,
        tables=tables,
        formatting=formatting,
        versions_text=versions_text,
    )
