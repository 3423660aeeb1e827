import inspect
import subprocess
import sys
from typing import Literal

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import qdca_core as qdca
from qdca_core.cli.flags import flags_from
from qdca_core.options import Count, Options

# Declares one more option before anything else is imported, as editing the model would.
NEW_OPTION = """
from typing import Literal
from qdca_core import options

class DivideOptions(options.DivideOptions):
    colour: Literal["red", "blue"] = "red"

released = options.DivideOptions
options.FACTOR_OPTIONS = tuple(
    DivideOptions if group is released else group for group in options.FACTOR_OPTIONS
)
options.DivideOptions = DivideOptions
assert DivideOptions().identifying() == released().identifying()
assert DivideOptions(colour="blue").identifying() != released().identifying()

import numpy as np
from sklearn.base import clone
import qdca_core as qdca
from qdca_core.cli import build_app
from qdca_core.compare import compare
from qdca_core.ir import DivideStep

seen, build = [], DivideStep.build

def spy(matrix, options=None, **more):
    seen.append(options.colour)
    return build(matrix, options, **more)

def command(line):
    build_app()([*line.split(), "--colour", "blue"], standalone_mode=False)

DivideStep.build = spy
rng = np.random.default_rng(0)
X = np.r_[np.eye(3), rng.dirichlet([1, 1, 1], 61)] @ rng.random((3, 4))
np.save("X.npy", X)
for number, call in enumerate([
    lambda: qdca.factor(X, 3, colour="blue"),
    lambda: qdca.project(X, X[0], colour="blue"),
    lambda: qdca.estimate(X, 3, colour="blue"),
    lambda: qdca.circuit(X, X[0], colour="blue"),
    lambda: qdca.to_qasm(X, X[0], colour="blue"),
    lambda: qdca.resources(X, colour="blue"),
    lambda: clone(qdca.QDCA(3, colour="blue")).fit(X),
    lambda: compare("numpy", sizes=4, colour="blue"),
    lambda: command("factor X.npy --rank 3"),
    lambda: command("estimate X.npy --rank 3"),
    lambda: command("circuit X.npy"),
    lambda: command("compare --backend numpy --size 4"),
]):
    seen.clear()
    call()
    assert set(seen) == {"blue"}, (number, seen)
"""


def test_an_option_declared_once_reaches_every_function_and_command(tmp_path):
    done = subprocess.run([sys.executable, "-c", NEW_OPTION], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_help_does_not_load_numpy():
    code = "import sys, qdca_core.cli as c; c.build_app(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "name", ["factor", "project", "estimate", "circuit", "to_qasm", "resources", "QDCA"]
)
def test_options_are_in_the_signature_and_a_misspelt_one_is_named(name):
    function = getattr(qdca, name)
    assert inspect.signature(function).parameters["simulation"].default == "exact"
    arguments = {"QDCA": (), "resources": (np.eye(2),)}.get(name, (np.eye(2), 2))
    with pytest.raises(qdca.InputError, match=r"'clock_qbits'\. Did you mean clock_qubits"):
        function(*arguments, clock_qbits=3)


@pytest.mark.parametrize("rows", [0, 1, 2.5, True, "ALL"])
def test_a_bad_tile_height_is_told_all_that_it_may_be(rows):
    with pytest.raises(qdca.InputError, match=r"^tile_rows .* at least 2, or 'all', not"):
        qdca.factor(np.eye(2), 2, tile_rows=rows)


@pytest.mark.parametrize("name", ["progress", "deliver"])
def test_a_callback_that_is_no_function_is_refused(name):
    with pytest.raises(qdca.InputError, match=f"{name} must be a function, not True"):
        qdca.factor(np.eye(2), 2, **{name: True})


def test_a_field_of_several_types_gets_a_flag():
    class Tiles(Options):
        height: Count | Literal["all"] | None = None

    app = typer.Typer()

    @app.command()
    @flags_from(Tiles)
    def command(**chosen):
        print(repr(Tiles(**chosen).height))

    shown = [CliRunner().invoke(app, ["--height", text]).output for text in ("8", "all")]
    assert shown == ["8\n", "'all'\n"]
