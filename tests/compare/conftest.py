import pytest

from qdca_core.compare import running


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the plots takes longer than a small comparison does."""
    monkeypatch.setattr(running, "write_report", lambda comparison, directory: None)
