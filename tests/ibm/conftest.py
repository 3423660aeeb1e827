import pytest


@pytest.fixture
def cloud(monkeypatch):
    from tests.ibm.service import Cloud

    cloud = Cloud(monkeypatch)
    yield cloud
    cloud.close()
