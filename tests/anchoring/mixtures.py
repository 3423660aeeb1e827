"""Data with known endmembers and make-up, and the scores against them."""

from dataclasses import dataclass

import numpy as np
import scipy.io
from scipy.optimize import linear_sum_assignment

from qdca_core.anchoring.fractions import column_proportions, unmix, weight_totals
from tests.anchoring import scenes


@dataclass
class Mixture:
    matrix: np.ndarray
    reference: np.ndarray
    """The true endmembers, which are the proportions if `convention` says so."""
    fractions: np.ndarray | None = None
    convention: str | None = "shares"

    def scores(self, endmembers):
        """The mean angle in degrees, and the root-mean-square error of the make-up."""
        units = endmembers / np.linalg.norm(endmembers, axis=1, keepdims=True).clip(min=1e-300)
        reference = self.reference / np.linalg.norm(self.reference, axis=1, keepdims=True)
        table = np.degrees(np.arccos((reference @ units.T).clip(-1, 1)))
        rows, order = linear_sum_assignment(table)
        endmembers, misfit = endmembers[order], np.array([np.nan])
        if self.convention == "proportions":
            found = column_proportions(endmembers, lambda: weight_totals(self.matrix, endmembers))
            misfit = found - self.reference
        elif self.fractions is not None:
            found = np.nan_to_num(unmix(self.matrix, endmembers, self.convention)[0])
            misfit = found - self.fractions
        return table[rows, order].mean(), np.sqrt(np.mean(misfit**2))


def samson(data):
    fractions = scipy.io.loadmat(data / "samson/end3.mat")["A"].T
    return Mixture(*scenes.samson(data), fractions, "unit-shares")


def jasper(data):
    truth = scipy.io.loadmat(data / "jasper/end4.mat")
    matrix = scipy.io.loadmat(data / "jasper/jasperRidge2_R198.mat")["Y"].T.astype(float)
    return Mixture(matrix, truth["M"].T, truth["A"].T)


def tissues(data, name):
    file = np.load(data / f"mixtures/{name}.npz")
    return Mixture(file["X"].astype(float), file["proportions"], convention="proportions")


def carbs(data, purest=1.1):
    file = np.load(data / "carbs/carbs.npz")
    spectra, kept = file["spectra"], file["concentrations"].max(axis=1) < purest
    spectra = spectra if len(spectra) == 3 else spectra.T
    return Mixture(file["X"][kept], spectra, file["concentrations"][kept])


REAL = {
    "Samson": samson,
    "Jasper": jasper,
    "HySU Large": lambda data: Mixture(*scenes.hysu(data)),
    "MUUFL": lambda data: Mixture(*scenes.muufl(data)),
    "ratmix3": lambda data: tissues(data, "ratmix3"),
    "liver_kidney": lambda data: tissues(data, "liver_kidney"),
    "carbs": carbs,
}
ANCHOR_TARGETS = {
    "Samson": (2.1, 2.9),
    "Jasper": (7.0, 4.8),
    "HySU Large": (2.3, 1.7),
    "MUUFL": (5.5, 3.9),
    "ratmix3": (6.0, 4.9),
    "liver_kidney": (0.8, 0.7),
}
"""The most that the anchors' median angle in degrees and error in percent may be."""


def varying_scene(rng, n=5000, m=80, rank=4, variability=0.05, concentration=0.15):
    """Each material's spectrum varies smoothly from pixel to pixel, as real ones do."""
    bands, orders = np.linspace(0, 1, m), np.arange(1, 7)[:, None]
    centres, widths = rng.random((rank, 6, 1)), rng.uniform(0.05, 0.3, (rank, 6, 1))
    peaks = rng.random((rank, 6, 1)) * np.exp(-(((bands - centres) / widths) ** 2))
    spectra = 0.05 + peaks.sum(axis=1) / 3
    fractions, matrix = rng.dirichlet(np.full(rank, concentration), n), np.zeros((n, m))
    for share, spectrum in zip(fractions.T, spectra, strict=True):
        modes = np.cos(np.pi * orders * bands + 6 * rng.random((6, 1))) / orders
        matrix += share[:, None] * spectrum * (1 + variability * rng.normal(size=(n, 6)) @ modes)
    matrix *= rng.uniform(0.7, 1.1, (n, 1))
    return Mixture(matrix + rng.normal(0, 0.01 * matrix.mean(), (n, m)), spectra, fractions)


def peaked_spectra(rng, n=40, m=500, rank=3, noise=0.05, pure=True):
    """Raman-like spectra of mixtures. Unless `pure`, no component is over 80% of any."""
    shifts = np.linspace(0, 1, m) - rng.random((rank, 12, 1))
    spectra = (rng.random((rank, 12, 1)) / (1 + (shifts / 0.005) ** 2)).sum(axis=1)
    fractions = rng.dirichlet(np.full(rank, 0.7), 4 * n)
    fractions = fractions[fractions.max(axis=1) < 0.8][:n]
    if pure:
        fractions[:rank] = np.eye(rank)
    clean = fractions @ spectra
    return Mixture(clean + rng.normal(0, noise * clean.std(), clean.shape), spectra, fractions)


def expression(rng, **more):
    matrix, shares = scenes.expression(rng, **more)
    return Mixture(matrix.astype(float), shares, convention="proportions")
