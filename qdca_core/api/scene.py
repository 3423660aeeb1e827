"""The generated scene of `qdca demo`."""

import numpy as np

from qdca_core.ir import Array


def demo_scene() -> tuple[Array, list[int]]:
    """A (lines, samples, bands) cube of three materials, and the rows of its three pure pixels.

    Each material fades with the distance from its pure pixel.
    """
    lines, samples, bands = 128, 128, 16
    places = np.indices((lines, samples)).reshape(2, -1).T
    pure = np.round([[0.1, 0.2], [0.3, 0.9], [0.9, 0.4]] * places[-1]).astype(int)
    distances = np.linalg.norm(places[:, None] - pure, axis=2)
    # The product of the other two distances is zero at their pure pixels, and nowhere else.
    weights = (np.roll(distances, 1, axis=1) * np.roll(distances, 2, axis=1)) ** (2 / 3)
    peaks = np.linspace(0, 1, bands) - np.array([[0.1], [0.5], [0.95]])
    spectra = 0.1 + np.exp(-((peaks / 0.2) ** 2))
    pixels = weights / weights.sum(axis=1, keepdims=True) @ spectra
    return pixels.reshape(lines, samples, bands), sorted((pure @ [samples, 1]).tolist())
