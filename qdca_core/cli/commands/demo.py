"""`qdca demo`."""

import typer

from qdca_core.cli import options
from qdca_core.cli.factoring import Delivery, exit_unless_converged, shot_progress


def command(
    backend: options.Backend = "numpy",
    strategy: options.Strategy = "adaptive",
    max_shots: options.MaxShots = None,
    seed: options.Seed = None,
    out: options.Out = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Find the pure pixels of a generated scene, and check them against the known ones."""
    from qdca_core.api.factor import factor
    from qdca_core.api.scene import demo_scene
    from qdca_core.backends.registry import load_backend
    from qdca_core.backends.runs import delivering

    delivery, loaded = Delivery(as_json, out, plot, overwrite), load_backend(backend)
    scene, pure = demo_scene(small=loaded.capabilities.noisy)
    with delivering():
        with shot_progress(loaded) as progress:
            result = factor(scene, len(pure), loaded, strategy, max_shots, seed, progress=progress)
        correct = sorted(result.anchors.tolist()) == pure
        if not as_json:
            lines, samples, bands = scene.shape
            print(f"A scene of {lines} x {samples} pixels in {bands} bands: 3 materials, mixed.\n")
        delivery.send(result, [("true_anchors", pure), ("correct", correct)])
    exit_unless_converged(result, loaded)
    if not correct:
        raise typer.Exit(1)
