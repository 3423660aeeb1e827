"""How cases, scores and verdicts are put into words, alike in the terminal, plots and the page."""

from collections.abc import Callable, Iterable

from qdca_core.compare.comparison import Series
from qdca_core.compare.records import CONTROLS, REFERENCE, Case
from qdca_core.compare.scores import Interval
from qdca_core.compare.verdicts import SIMULATIONS

ABSENT = "\N{EN DASH}"


def printable(text: str) -> str:
    """One line without control characters, which a terminal would obey and SVG cannot hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def problem(case: Case, with_hash: bool = False) -> str:
    rows, columns, rank = case.size
    shape = f"{rows:,}\N{MULTIPLICATION SIGN}{columns:,}, rank {rank}"
    if case.matrix is None:
        return shape
    return f"{printable(case.matrix)}{f' [{case.inputs_hash[:6]}]' * with_hash}, {shape}"


def settings(case: Case) -> list[str]:
    """Everything about a case but its problem and its seed."""
    phrases = ["phase estimation" if case.method == "qpe" else "block encoding"]
    if case.clock_qubits is not None:
        phrases.append(counted(case.clock_qubits, "clock qubit"))
    if case.simulation != "exact":
        phrases.append(f"{case.simulation} simulation")
    if case.steps is not None:
        phrases.append(counted(case.steps, "step"))
    others = case.options.model_dump(
        exclude_defaults=True, exclude={"method", "clock_qubits", "simulation", "steps"}
    )
    phrases += [f"{name.replace('_', ' ')} {value}" for name, value in others.items()]
    if case.mitigate:
        phrases.append({"readout": "readout mitigated", "none": "unmitigated"}[case.mitigate])
    if case.tile_rows:
        phrases.append(f"tiles of {case.tile_rows} rows")
    if case.matrix is None:
        phrases.append(f"data noise {case.noise:g}" if case.noise else "noise-free data")
    if case.whole_job:
        return phrases
    circuits = f"{'up to ' if case.tile_rows else ''}{counted(case.directions, 'circuit')}"
    return [*phrases, circuits, f"{counted(case.shots, 'shot')} each"]


class Captions:
    """Names each of a set of cases by what sets it apart; `shared` is what they all have."""

    def __init__(self, cases: Iterable[Case]) -> None:
        distinct = list(dict.fromkeys(cases))
        every = [settings(case) for case in distinct] or [[]]
        self.shared = [phrase for phrase in every[0] if all(phrase in each for each in every)]
        files = {(case.matrix, case.inputs_hash) for case in distinct if case.matrix}
        self._has_namesakes = len(dict(files)) < len(files)
        self.seeds = sorted({case.seed for case in distinct})

    def case(self, case: Case) -> str:
        """The same for all seeds."""
        own = (phrase for phrase in settings(case) if phrase not in self.shared)
        return ", ".join([problem(case, self._has_namesakes), *own])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(texts: Iterable[str]) -> str:
    *others, last = texts
    return f"{', '.join(others)} and {last}" if others else last


def span(ascending: Iterable[str]) -> str:
    texts = list(ascending)
    return " to ".join(dict.fromkeys(texts[:1] + texts[-1:])) or ABSENT


def name(series: Series) -> str:
    role = {REFERENCE: " (reference)", **dict.fromkeys(CONTROLS, " (control)")}
    return printable(series.label) + role.get(series.first.backend, "")


def verdict(series: Series) -> str:
    if series.p_value is None:
        return "no results"
    return "distinguishable" if series.distinguishable else "not distinguishable"


def p_value(series: Series) -> str:
    if series.p_value is None:
        return ABSENT
    least = series.p_value < 1.5 / (SIMULATIONS + 1)
    return f"{'≤ ' if least else ''}{series.p_value:.3f}"


def fidelity(interval: Interval) -> str:
    return f"{interval.value:z.3f} ± {interval.high - interval.value:.3f}"


def share(interval: Interval, digits: int = 0) -> str:
    value, low, high = (f"{100 * min(max(bound, 0), 1):.{digits}f}" for bound in interval)
    return f"{value}% ({low}\N{EN DASH}{high})"


def ranged(write: Callable[[float], str], interval: Interval) -> str:
    """A median, and its range if it has one."""
    value, low, high = map(write, interval)
    return value if low == high else f"{value} ({low}\N{EN DASH}{high})"


def rate(error: float | None) -> str:
    return ABSENT if error is None else f"{100 * error:.2g}%"


def whole(number: float) -> str:
    return f"{number:,.0f}"


def seconds(duration: float) -> str:
    return f"{duration:,.0f}" if duration >= 100 else f"{duration:.{3 if duration < 1 else 1}f}"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost else "$0"
