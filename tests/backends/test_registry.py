import json
import subprocess
import sys

import pytest

from qdca_core.backends import registry
from qdca_core.backends.config import BackendSpec
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.registry import load_backend
from qdca_core.errors import BackendError, InputError, MissingDependencyError

GOOD = """
from pydantic import Field
from qdca_core.api.plugin import DeviceFamily, Options, hookimpl
from qdca_core.backends.reference import ReferenceBackend

class Knobs(Options):
    depth: int = Field(3, gt=0, description="How deep.")

def create(device, options):
    backend = ReferenceBackend()
    backend.given = device, options.depth
    return backend

@hookimpl
def qdca_devices():
    return [
        DeviceFamily(summary="Toy", devices=("", "arn:*"), options=Knobs, create=create),
        DeviceFamily(summary="Far", devices=("far",), create=create, requires={"nix": "nix-sdk"}),
    ]
"""
SOURCES = {
    "toy": GOOD,
    "crashes": "import an_sdk_that_is_absent",
    "exits": "raise SystemExit(3)",
    "hookless": "",
}


@pytest.fixture(autouse=True)
def plugins(tmp_path, monkeypatch):
    info = tmp_path / "toys-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: toys\nVersion: 1\n")
    lines = [f"{name} = plugin_{name}" for name in SOURCES]
    (info / "entry_points.txt").write_text("\n".join(["[qdca]", *lines]))
    for name, source in SOURCES.items():
        (tmp_path / f"plugin_{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    registry.installed_plugins.cache_clear()
    yield
    registry.installed_plugins.cache_clear()


def test_a_config_string_splits_at_the_first_colon():
    spec = BackendSpec.parse("braket:arn:aws:braket:::device/x?max_cost=1e+3&file=a%26b=c")
    assert (spec.plugin, spec.device) == ("braket", "arn:aws:braket:::device/x")
    assert spec.options == {"max_cost": "1e+3", "file": "a&b=c"}


def test_a_plugin_gets_its_device_and_validated_options():
    assert load_backend("toy").given == ("", 3)
    backend = load_backend("toy:arn:a:b?depth=5")
    assert (backend.given, backend.name) == (("arn:a:b", 5), "toy:arn:a:b?depth=5")


def test_a_backend_object_passes_through():
    backend = ReferenceBackend()
    assert load_backend(backend) is backend


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nunpy", r"Did you mean numpy\? Known: .*uniform"),
        ("Qiskit", r"Did you mean qiskit\?"),
        ("toy:fat", r"Did you mean toy:far"),
        ("toy?dept=1", r"no option 'dept'. Did you mean depth\? Known: depth"),
        ("toy?depth=-1", "depth: Input should be greater than 0"),
        ("toy?depth", "not of the form key=value"),
        ("toy?depth=1&depth=2", "given twice"),
        ("", "not of the form plugin"),
        (3, "config string, a Backend or an object"),
    ],
)
def test_a_wrong_string_says_what_is_right(spec, message):
    with pytest.raises(InputError, match=message):
        load_backend(spec)


def test_a_missing_sdk_comes_with_its_install_command():
    with pytest.raises(MissingDependencyError, match=r"toy:far needs nix-sdk: .*install.* nix-sdk"):
        load_backend("toy:far")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("crashes", "an_sdk_that_is_absent"), ("exits", "SystemExit"), ("hookless", "qdca_devices")],
)
def test_a_broken_plugin_breaks_only_itself(name, cause, cli):
    with pytest.raises(BackendError, match=f"the {name} plugin is broken: .*{cause}"):
        load_backend(name)
    assert isinstance(load_backend("numpy"), ReferenceBackend)
    listing = cli("backends", "--json")
    assert listing.status == 0
    assert cause in json.loads(listing.out)[name]["problem"]


def test_the_listing_shows_devices_and_options(cli):
    assert "toy, toy:arn:*\n  Toy\n    depth=3  How deep.\n" in cli("backends").out


@pytest.mark.parametrize(
    ("argument", "banned"),
    [("--help", ["numpy"]), ("backends", ["matplotlib", "sklearn"])],
)
def test_help_and_listing_import_no_sdk(argument, banned):
    script = (
        "import atexit, sys; from qdca_core.cli import main\n"
        f"atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main([{argument!r}])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    sdks = ["qiskit", "qiskit_aer", "cirq", "qsimcirq", "pennylane", "braket", "boto3"]
    imported = set(done.stderr.split())
    assert "qdca_core.cli" in imported
    assert not imported.intersection(sdks + banned)
