"""`qdca demo`."""

from typing import TYPE_CHECKING

import typer

from qdca_core.cli import options
from qdca_core.cli.factoring import Delivery, exit_unless_converged, factor_and_send
from qdca_core.options import DEFAULT_STRATEGY

if TYPE_CHECKING:
    from qdca_core.api.result import Result

DEMO_SHOTS = 5000
"""Ample for a backend that works, noisy or not, and too few for one that returns random rows."""


def command(
    backend: options.Backend = "numpy",
    strategy: options.Strategy = DEFAULT_STRATEGY,
    max_shots: options.MaxShots = DEMO_SHOTS,
    seed: options.Seed = None,
    out: options.Out = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Find the pure pixels of a generated scene, and check them against the known ones."""
    from qdca_core.api.scene import demo_scene
    from qdca_core.backends.registry import load_backend

    delivery, loaded = Delivery(as_json, out, plot, overwrite), load_backend(backend)
    scene, pure = demo_scene()

    def send(result: "Result") -> None:
        if not as_json:
            lines, samples, bands = scene.shape
            print(f"A scene of {lines} x {samples} pixels in {bands} bands: 3 materials, mixed.\n")
        correct = sorted(result.anchors.tolist()) == pure
        delivery.send(result, [("true_anchors", pure), ("correct", correct)])

    result = factor_and_send(send, scene, len(pure), loaded, strategy, max_shots, seed)
    exit_unless_converged(result)
    if sorted(result.anchors.tolist()) != pure:
        raise typer.Exit(1)
