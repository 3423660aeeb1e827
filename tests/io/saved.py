"""Generated genes, spectra and pixels, and the forms in which programs save them."""

import re
import shlex

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import read


def mixture(rng, rows, basis):
    weights = rng.dirichlet(np.ones(len(basis)), rows)
    weights[[2, 5, 9]] = np.eye(3)
    return weights @ basis


def counts(seed=0, genes=60, samples=8):
    """Heavy-tailed counts of genes in mixtures of three tissues."""
    rng = np.random.default_rng(seed)
    tissues = rng.lognormal(5, 1, (genes, 1)) * rng.lognormal(0, 0.8, (genes, 3))
    return rng.poisson(tissues @ rng.dirichlet(np.ones(3), samples).T) + 1


def spectra(seed=0, count=12, bands=40):
    rng = np.random.default_rng(seed)
    peaks = np.exp(-(((np.linspace(0, 1, bands) - rng.random((3, 3, 1))) / 0.08) ** 2)).sum(axis=1)
    return (mixture(rng, count, peaks + 0.1) + rng.normal(0, 0.002, (count, bands))).round(4)


def lines(*rows, sep="\t"):
    return "".join(sep.join(map(str, row)) + "\n" for row in rows)


def table(*parts, sep="\t"):
    """Side by side: each part is a dict of columns by heading."""
    columns = [[name, *cells] for part in parts for name, cells in part.items()]
    return lines(*zip(*columns, strict=True), sep=sep)


def suggestions(message):
    """The arguments of `read` for each answer that a question offers, in its order."""
    answers = []
    for flag, text in re.findall(r"--([a-z-]+)(?: ((?:'[^']*'|\S)+))?", message):
        if flag in ("header", "no-header"):
            answers.append({"header": flag == "header"})
        else:
            (argument,) = shlex.split(text)
            whole = flag in ("label-columns", "skip-lines")
            answers.append({flag.replace("-", "_"): int(argument) if whole else argument})
    return answers


def answered(path, **options):
    """The dataset after taking the first answer to each question, and the questions."""
    questions = []
    for _ in range(3):
        try:
            return read(path, **options), questions
        except InputError as error:
            questions.append(str(error))
            if not suggestions(questions[-1]):
                raise
            options |= suggestions(questions[-1])[0]
    raise AssertionError(questions)


def kept(dataset):
    values = dataset.dense()
    return values if dataset.usable is None else values[dataset.usable]
