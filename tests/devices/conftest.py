import json
from functools import cache

import pytest
from botocore.loaders import create_loader

from tests.conftest import SHARED
from tests.devices.documents import REAL_FILES, own_documents

# Each boto session would read AWS's service descriptions anew, which takes most of a test's time.
shared_loader = cache(create_loader)


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("moto.server", reason="the stand-in needs moto[server]")
    from tests.devices.stand_in import StandIn

    started = StandIn()
    yield started
    started.close()


@pytest.fixture
def braket(server, monkeypatch):
    """The stand-in, with no tasks yet. It serves the real capability files where they exist."""
    from qdca_braket.devices import service
    from qdca_braket.devices.remote import RemoteBackend

    real = {arn: SHARED / name for arn, name in REAL_FILES.items() if (SHARED / name).exists()}
    server.reset(
        own_documents() | {arn: json.loads(path.read_text()) for arn, path in real.items()}
    )
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    for override in ("BRAKET_ENDPOINT", "AMZN_BRAKET_OUT_S3_BUCKET"):
        monkeypatch.delenv(override, raising=False)
    monkeypatch.setattr(RemoteBackend, "find_delay", 0.0)
    monkeypatch.setattr(service, "_FIRST_PAUSE", 0.005)
    monkeypatch.setattr("botocore.session.create_loader", shared_loader)
    monkeypatch.setattr("backoff._sync._next_wait", lambda *_: 0)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    return server


@pytest.fixture
def calibration(tmp_path):
    """calibration(document) saves it, and is the option that names the file."""

    def option(document):
        path = tmp_path / "capabilities.json"
        path.write_text(json.dumps(document))
        return f"calibration={path}"

    return option
