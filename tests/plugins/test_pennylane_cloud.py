import pytest

from qdca_core import InputError, load_backend
from qdca_pennylane import sampler


class Account:
    def __init__(self, wires, api_key=None):
        raise AssertionError("loading a backend must not make its device")


class Unheard(Account):
    def __init__(self, wires, **options):
        super().__init__(wires, **options)


@pytest.mark.parametrize("name", ["ionq.qpu", "acme.fast"])
def test_a_cloud_device_is_used_only_when_asked(name, monkeypatch):
    monkeypatch.setattr(sampler, "device_class", lambda name: Unheard)
    with pytest.raises(InputError, match="uncapped=true"):
        load_backend(f"pennylane:{name}")
    assert load_backend(f"pennylane:{name}?uncapped=true").capabilities.noisy


def test_a_local_device_needs_no_consent():
    assert not load_backend("pennylane:reference.qubit").capabilities.noisy
