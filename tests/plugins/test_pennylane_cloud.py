import pennylane as qml
import pytest

from qdca_conformance import run_suite
from qdca_core import InputError, load_backend
from qdca_core.compare.compared_backends import load_all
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


@pytest.mark.parametrize(
    "option", ["api_key=hunter2", "ibmqx_TOKEN=hunter2", "url=https://me:hunter2@localhost/"]
)
def test_credentials_reach_the_device_and_no_message_or_file(option, monkeypatch, cli, tmp_path):
    received = []

    def device(name, wires, **options):
        received.extend(options.values())
        return qml.devices.DefaultQubit(wires=wires, seed=0)

    monkeypatch.setattr(sampler, "device_class", lambda name: Cloud)
    monkeypatch.setattr(qml, "device", device)
    spec, matrix = f"pennylane:ionq.qpu?uncapped=true&{option}", tmp_path / "matrix.csv"
    matrix.write_text("3,0\n0,1\n1,1\n1,2\n")
    runs = [
        cli("factor", matrix, "--rank", 2, "--backend", spec, "--out", tmp_path / "factor"),
        cli("factor", matrix, "--rank", 2, "--backend", f"{spec}&uncapped=true"),
    ]
    assert [run.status for run in runs] == [0, 2]
    assert set(received) == {option.partition("=")[2]}
    texts = [run.out + run.err for run in runs]
    texts += [path.read_text("latin-1") for path in tmp_path.glob("factor/*")]
    texts += [each.name for each in load_all([spec])]
    texts += [run_suite(spec, only=["contract.bit_order"]).model_dump_json()]
    assert [text for text in texts if "hunter2" in text] == []
