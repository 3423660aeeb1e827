"""How cases, scores and verdicts are put into words, alike in the terminal, plots and the page."""

from collections.abc import Iterable

from qdca_core.compare.comparison import CONTROL, REFERENCE, Series
from qdca_core.compare.records import Case
from qdca_core.compare.scores import Interval
from qdca_core.compare.verdicts import SIMULATIONS

ABSENT = "\N{EN DASH}"


def printable(text: str) -> str:
    """One line without control characters, which a terminal would obey and SVG cannot hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def problem(case: Case) -> str:
    rows, columns, rank = case.size
    shape = f"{rows}\N{MULTIPLICATION SIGN}{columns}, rank {rank}"
    if case.matrix is None:
        return shape
    return f"{printable(case.matrix)} [{case.inputs_hash[:6]}], {shape}"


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
    if case.matrix is None:
        phrases.append(f"data noise {case.noise:g}" if case.noise else "noise-free data")
    return [*phrases, counted(case.directions, "direction"), f"{counted(case.shots, 'shot')} each"]


class Captions:
    """Names each of a set of cases by what sets it apart; `shared` is what they all have."""

    def __init__(self, cases: Iterable[Case]) -> None:
        first, *others = distinct = list(dict.fromkeys(cases))
        rest = [settings(case) for case in others]
        self.shared = [phrase for phrase in settings(first) if all(phrase in s for s in rest)]
        self.seeds = sorted({case.seed for case in distinct})
        # Two versions of the generator can make different matrices from one seed.
        recipes = {(problem(c), c.noise, c.seed, c.inputs_hash) for c in distinct}
        self._needs_hashes = len({recipe[:3] for recipe in recipes}) < len(recipes)

    def setting(self, case: Case) -> str:
        return ", ".join(phrase for phrase in settings(case) if phrase not in self.shared)

    def case(self, case: Case) -> str:
        seed = f"seed {case.seed}" if len(self.seeds) > 1 else ""
        matrix = f"matrix {case.inputs_hash[:6]}" if self._needs_hashes else ""
        return ", ".join(filter(None, [problem(case), self.setting(case), seed, matrix]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name(series: Series) -> str:
    role = {REFERENCE: " (reference)", CONTROL: " (control)"}.get(series.first.backend, "")
    return printable(series.label) + role


def verdict(series: Series) -> str:
    if series.p_value is None:
        return "no results"
    return "distinguishable" if series.distinguishable else "not distinguishable"


def p_value(series: Series) -> str:
    if series.p_value is None:
        return ABSENT
    least = series.p_value < 1.5 / (SIMULATIONS + 1)
    return f"{'≤ ' if least else ''}{series.p_value:.3f}"


def fidelity_range(series: Series) -> str:
    """The best and the worst fidelity, each with its problem."""
    scored = [
        (c.scores.fidelity.value, problem(c.case))
        for c in series.cells
        if c.scores and c.scores.fidelity
    ]
    if not scored:
        return "undefined"
    best, worst = (f"{value:z.2f}" for value, _ in (max(scored), min(scored)))
    if best == worst:
        return best
    return f"{best} at best ({max(scored)[1]}) and {worst} at worst ({min(scored)[1]})"


def fidelity(interval: Interval | None) -> str:
    if interval is None:
        return ABSENT
    return f"{interval.value:z.3f} ± {interval.high - interval.value:.3f}"


def share(interval: Interval, digits: int = 0) -> str:
    value, low, high = (f"{100 * bound:.{digits}f}" for bound in interval)
    return f"{value}% ({low}\N{EN DASH}{high})"


def whole(number: int | None) -> str:
    return ABSENT if number is None else f"{number:,}"


def seconds(duration: float) -> str:
    return f"{duration:,.0f}" if duration >= 100 else f"{duration:.{3 if duration < 1 else 1}f}"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost else "$0"
