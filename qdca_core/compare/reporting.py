"""Writing a comparison out: `report.html`, `results.csv` and the plots."""

from base64 import b64encode
from os import PathLike
from pathlib import Path

from qdca_core.compare import charts, formatting, overview, scores, store, tables, verdicts
from qdca_core.compare.comparison import Comparison, versions_text
from qdca_core.compare.summary import Summary
from qdca_core.errors import InputError
from qdca_core.io import write_atomically

PAGE, TABLE, JOBS_TABLE = "report.html", "results.csv", "whole_jobs.csv"
CHARTS = ("fidelity", "gates", "time", "distributions")
FILES = (PAGE, TABLE, JOBS_TABLE, *(f"{name}.svg" for name in CHARTS))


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
    summary = Summary(comparison)
    drawn = charts.draw(summary)
    texts = {f"{name}.svg": svg for name, svg in drawn.items()} | {PAGE: _page(summary, drawn)}
    for name, rows in ((TABLE, comparison), (JOBS_TABLE, comparison.whole_jobs)):
        texts[name] = tables.as_csv(rows) if rows else ""
    for name in FILES:
        if texts.get(name):
            write_atomically(directory / name, texts[name])
        else:  # an earlier report's file would pass for this one's
            (directory / name).unlink(missing_ok=True)


def _page(summary: Summary, drawn: dict[str, str]) -> str:
    comparison = summary.comparison
    cells = [cell for _, cell in (*comparison.cells, *comparison.job_cells)]
    days = sorted({f"{cell.record.finished:%Y-%m-%d}" for cell in cells})
    template = charts.templates().get_template(PAGE)
    return template.render(
        comparison=comparison,
        summary=summary,
        tested=[series for series in comparison.series if not series.is_baseline],
        matrices=list(dict.fromkeys(cell.case.matrix for cell in cells)),
        dates=" to ".join(dict.fromkeys([days[0], days[-1]])),
        images={name: b64encode(svg.encode()).decode() for name, svg in drawn.items()},
        confidence=f"{scores.CONFIDENCE:.0%}",
        false_alarms=f"{verdicts.FALSE_ALARM_RATE:.0%}",
        simulations=verdicts.SIMULATIONS,
        charts=charts,
        overview=overview,
        tables=tables,
        formatting=formatting,
        versions_text=versions_text,
    )
