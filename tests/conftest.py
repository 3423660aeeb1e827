"""Settings and fixtures for every test."""

import os

# Before anything imports braket or boto3: no test may reach beyond loopback.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    MPLBACKEND="agg",
)
for inherited in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
    os.environ.pop(inherited, None)
# Tests run in parallel processes, where more threads only contend.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from qdca_core.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """shared("data/samson/end3.mat") is that file's path; the test skips where it is absent."""

    def path(name):
        if not (SHARED / name).exists():
            pytest.skip(f"{name} is not in ../shared, which is not part of the project")
        return SHARED / name

    return path


@pytest.fixture(autouse=True)
def private_journal(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("QDCA_HOME", str(tmp_path_factory.mktemp("home")))


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """cli("factor", path, "--rank", 3) runs the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code, *capsys.readouterr())

    return run
