"""Two vendors' devices through the real SDK, against the loopback stand-in."""

import pytest

from qdca_core.compare import compare
from tests.devices.conftest import braket, server  # noqa: F401

DEVICES = ("braket:ionq/Forte-Enterprise-1", "braket:rigetti/Cepheus-1-108Q")


@pytest.mark.usefixtures("no_report")
def test_devices_share_a_cap_and_a_higher_one_buys_only_the_rest(braket, tmp_path):  # noqa: F811
    def rows(max_cost):
        backends = [f"{device}?max_cost={max_cost}" for device in DEVICES]
        return compare(backends, tmp_path, sizes=4, directions=2, shots=100)[1:3]

    braket.probabilities_only = True
    forte, cepheus = rows(16.7)
    assert (forte["status"], cepheus["status"]) == ("done", "capped")
    assert forte["cost_usd"] == pytest.approx(2 * (0.3 + 100 * 0.08))
    again, cepheus = rows(20)
    assert again == forte
    assert cepheus["status"] == "done"
    assert len(braket.tasks) == len(f"{forte['job_ids']} {cepheus['job_ids']}".split())
