import json
import shlex
import types

import pytest

from qdca_core import installation
from qdca_core.backends import registry
from qdca_core.errors import MissingDependencyError


@pytest.fixture
def command_for(monkeypatch):
    """The arguments after `install` when the core came from `origin` and cirq is absent."""

    def command(origin):
        files = {"direct_url.json": json.dumps(origin), "INSTALLER": "pip"}
        core = types.SimpleNamespace(read_text=files.get)
        monkeypatch.setattr(installation.metadata, "distribution", lambda name: core)
        monkeypatch.setattr(registry, "installed_plugins", dict)
        with pytest.raises(MissingDependencyError) as raised:
            registry.load_backend("cirq:qsim")
        words = shlex.split(str(raised.value), comments=True)
        return words[words.index("install") + 1 :]

    return command


def test_a_checkout_is_named_by_path_even_with_spaces(command_for, tmp_path):
    checkout = tmp_path / "my $code"
    (checkout / "plugins" / "cirq").mkdir(parents=True)
    expected = [str(checkout), str(checkout / "plugins" / "cirq")]
    assert command_for({"url": checkout.as_uri(), "dir_info": {}}) == expected


def test_a_wheel_is_named_with_its_sibling(command_for, tmp_path):
    wheels = [tmp_path / f"qdca_{name}-0.1.0-py3-none-any.whl" for name in ("core", "cirq")]
    for wheel in wheels:
        wheel.touch()
    assert command_for({"url": wheels[0].as_uri(), "archive_info": {}}) == list(map(str, wheels))


def test_a_git_install_stays_on_its_commit(command_for):
    assert command_for({"url": "file:///repo", "vcs_info": {"commit_id": "abc"}}) == [
        "git+file:///repo@abc",
        "git+file:///repo@abc#subdirectory=plugins/cirq",
    ]


def test_an_unknown_origin_never_falls_back_to_a_bare_name(command_for):
    assert command_for({}) == [".", "./plugins/cirq"]
