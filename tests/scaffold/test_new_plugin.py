"""`qdca new-plugin` writes a package that installs and passes the suite as it is."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from qdca_core import scaffold
from qdca_core.errors import InputError

SCRIPTS = Path(sysconfig.get_path("scripts"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs commands in the folder of plugin `my-sim2`, which is built and installed."""
    parent = tmp_path_factory.mktemp("a folder's name")
    folder, site = scaffold.write_plugin("my-sim2", parent).folder, parent / "site"

    def run(script, *arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        done = subprocess.run(
            [SCRIPTS / script, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    flags = ["--offline", "--no-cache", "--no-deps", "--no-build-isolation"]
    run("uv", "pip", "install", *flags, "--python", sys.executable, "--target", site, folder)
    return run


def test_the_plugin_passes_the_whole_suite(installed):
    report = json.loads(installed("qdca-conformance", "my-sim2", "--json"))
    assert (report["verdict"], report["complete"]) == ("passed", True)
    assert report["versions"]["qdca-my-sim2"] == "0.1.0"


def test_its_own_tests_pass(installed):
    assert " passed" in installed("pytest", "-q", "-k", "qft or bit_order")


def test_it_is_listed_and_runs_the_demo(installed):
    assert "The my-sim2 simulator" in installed("qdca", "backends")
    assert "my-sim2" in installed("qdca", "demo", "--backend", "my-sim2")


def test_it_is_tidy(installed):
    installed("ruff", "check", "--isolated", "--select", "E,F,I,RUF", "--line-length", "100")
    installed("ruff", "format", "--isolated", "--check", "--line-length", "100")


def test_the_backend_is_about_25_lines():
    source = scaffold.write_plugin("acme").folder / "qdca_acme" / "backend.py"
    assert len(list(filter(None, source.read_text().splitlines()))) <= 25


def test_nothing_names_our_packages_to_an_index(cli, tmp_path):
    done = cli("new-plugin", "acme")
    assert done.status == 0
    install = shlex.split(next(line for line in done.out.splitlines() if " pytest" in line))
    wanted = [word for word in install[install.index("install") + 1 :] if word != "-e"]
    core, suite, plugin = (Path(word) for word in wanted[-4:-1])
    assert (plugin, wanted[-1]) == (tmp_path / "qdca-acme", "pytest")
    projects = [
        tomllib.loads((path / "pyproject.toml").read_text())["project"]
        for path in (core, suite, plugin)
    ]
    assert [p["name"] for p in projects] == ["qdca-core", "qdca-conformance", "qdca-acme"]
    assert not [name for name in projects[-1]["dependencies"] if "qdca" in name]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((bad, "cannot name a plugin") for bad in ("", "Acme", "2fast", "a b", "../up", "a:b")),
        *((bad, "cannot name a plugin") for bad in ("a--b", "end-", "naïve", "a\n", "x" * 25)),
        *((ours, "is reserved") for ours in ("core", "conformance", "numpy", "qiskit")),
        ("qdca-acme", "leave 'qdca' out"),
    ],
)
def test_a_bad_name_is_refused(cli, name, message):
    done = cli("new-plugin", name)
    assert done.status == 2
    assert message in done.err
    assert not list(Path().iterdir())


def test_an_installed_plugins_name_is_refused(monkeypatch):
    monkeypatch.setattr(scaffold, "installed_plugins", lambda: {"my_sim": None})
    with pytest.raises(InputError, match="installed already"):
        scaffold.write_plugin("my-sim")


def test_an_existing_folder_is_left_alone(cli):
    cli("new-plugin", "acme")
    Path("qdca-acme/README.md").write_text("my work")
    done = cli("new-plugin", "acme")
    assert (done.status, Path("qdca-acme/README.md").read_text()) == (2, "my work")
    assert "exists already" in done.err


def test_a_failed_write_leaves_nothing_behind(monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full_disk)
    with pytest.raises(InputError, match="No space left"):
        scaffold.write_plugin("acme")
    assert not list(Path().iterdir())
