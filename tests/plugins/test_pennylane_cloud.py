import pytest

from qdca_core import InputError, load_backend
from qdca_pennylane import sampler


class Cloud:
    """Reads its credentials from the environment, so its signature shows no sign of them."""

    def __init__(self, wires, **options):
        raise AssertionError("loading a backend must not make its device")


@pytest.mark.parametrize("name", ["ionq.qpu", "scaleway.aer", "lightning.cloud"])
def test_a_device_not_known_to_be_local_is_used_only_when_asked(name, monkeypatch):
    monkeypatch.setattr(sampler, "device_class", lambda name: Cloud)
    with pytest.raises(InputError, match="uncapped=true"):
        load_backend(f"pennylane:{name}")
    assert load_backend(f"pennylane:{name}?uncapped=true").capabilities.noisy


def test_a_local_device_needs_no_consent():
    assert not load_backend("pennylane:reference.qubit").capabilities.noisy
