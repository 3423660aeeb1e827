"""Real and simulated data with reference spectra, for the tests and the benchmarks."""

import logging
from itertools import combinations

import numpy as np
import scipy.io
import tifffile
from scipy.optimize import linear_sum_assignment


def samson(data):
    matrix = scipy.io.loadmat(data / "samson/samson_1.mat")["V"].T
    return matrix, scipy.io.loadmat(data / "samson/end3.mat")["M"].T


def hysu(data):
    logging.getLogger("tifffile").setLevel(logging.ERROR)  # it cannot parse the no-data tag
    cube = tifffile.imread(data / "hysu/Large.tif")
    reference = np.loadtxt(data / "hysu/DLR_HySU_SVC_ASCII.txt", skiprows=8)[:, 1:].T
    return cube.reshape(len(cube), -1).T.astype(float), reference


def muufl(data):
    file = scipy.io.loadmat(data / "muufl/an_hsi_img_for_class_demo.mat")
    reference = np.array([spectra.mean(axis=1) for _, spectra in file["train_data"].ravel()])
    return file["hsi_sub"].reshape(-1, 72).astype(float), reference


OUTLIERS = ("saturated", "random", "spiked")


def swimmer(data):
    return scipy.io.loadmat(data / "nmfbook/Swimmer.mat")["X"]


def limbs_found(matrix, anchors):
    """Swimmer's 16 limbs are the row patterns that sum to 64."""
    return len({matrix[row].tobytes() for row in anchors if matrix[row].sum() == 64})


def middle_points(rng, push=0.25, m=200, rank=20):
    """Rows 0 to rank - 1 are anchors; the rest are their midpoints, pushed off the centre."""
    basis = rng.random((rank, m))
    middles = np.array([(a + b) / 2 for a, b in combinations(basis, 2)])
    return np.vstack([basis, middles + push * (middles - basis.mean(axis=0))])


def with_outliers(matrix, rng, kind):
    """`matrix` followed by outlier rows, 0.1% as many."""
    shape, top = (-(-len(matrix) // 1000), matrix.shape[1]), matrix.max()
    typical = matrix[rng.choice(len(matrix), shape[0])]
    outliers = {
        "saturated": np.full(shape, top),
        "random": rng.random(shape) * 2 * top,
        "spiked": np.where(rng.random(shape) < 0.1, 5 * top, typical),
    }
    return np.vstack([matrix, outliers[kind]])


def expression(rng, genes=12000, samples=36, tissues=4, counts=True):
    """Simulated gene expression of tissue mixtures, and each tissue's share of each sample.

    Levels span four decades and 3% of the genes mark one tissue. The faint genes are mostly
    noise: Poisson for `counts`, otherwise an array's background.
    """
    shares = rng.dirichlet(np.full(tissues, 1.5), samples).T
    profiles = rng.lognormal(0, 0.6, (genes, tissues))
    markers = np.flatnonzero(rng.random(genes) < 0.03)
    profiles[markers, rng.integers(tissues, size=len(markers))] *= rng.lognormal(4, 1, len(markers))
    levels = 10 ** np.clip(rng.normal(1.3, 1, (genes, 1)), 0, 4)
    clean = levels * profiles / profiles.mean(axis=1, keepdims=True) @ shares
    varied = clean * rng.lognormal(0, 0.06, clean.shape)
    if counts:
        return rng.poisson(varied), shares
    return varied + np.abs(rng.normal(0, 6, clean.shape)), shares


def scene(rng, shares, n=10000, m=100, noise=0.02):
    """Smooth spectra under varying light. Each material fills its share of nearly pure pixels."""
    bands, rank = np.linspace(0, 1, m), len(shares)
    peaks = np.exp(
        -(((bands - rng.random((rank, 6, 1))) / rng.uniform(0.05, 0.3, (rank, 6, 1))) ** 2)
    )
    spectra = 0.05 + (rng.random((rank, 6, 1)) * peaks).sum(axis=1) / 3
    owners = np.repeat(np.arange(rank), np.round(np.multiply(shares, n)).astype(int))
    common = rng.dirichlet(np.array(shares) + 1e-9, len(owners))
    purity = rng.beta(2, 0.7, (len(owners), 1))
    weights = purity * np.eye(rank)[owners] + (1 - purity) * common
    clean = rng.uniform(0.5, 1, (len(owners), 1)) * weights @ spectra
    return clean + rng.normal(0, noise * clean.mean(), clean.shape), spectra


def angles(basis, reference):
    """Each reference spectrum's angle in degrees to the row of `basis` that is matched to it."""
    reference, basis = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (reference, basis))
    table = np.degrees(np.arccos(np.clip(reference @ basis.T, -1, 1)))
    return table[linear_sum_assignment(table)]
