"""A paid `factor` run of many tiles, against the stand-in."""

import json

import numpy as np
import pytest

import qdca_core as qdca
from qdca_braket.devices.remote import RemoteBackend
from tests.devices.documents import CEPHEUS, FORTE, lattice_device
from tests.devices.killing import run_until_killed
from tests.devices.problems import TALL, TALL_ANCHORS, TALL_SHOTS

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def noise(braket):
    braket.readout_error, braket.honours_tokens = 0.02, False


def factor(arn, cap=500, seed=1):
    return qdca.factor(TALL, 3, f"braket:{arn}?max_cost={cap}", max_shots=TALL_SHOTS, seed=seed)


@pytest.mark.parametrize("arn", [FORTE, CEPHEUS])
def test_a_run_stops_at_its_cap_and_a_higher_one_finishes_it_at_the_billed_price(arn, braket):
    cap = {FORTE: 30, CEPHEUS: 0.5}[arn]
    so_far = factor(arn, cap)
    assert not so_far.converged
    assert 0 < so_far.price_usd == pytest.approx(braket.billed)
    assert braket.billed <= cap

    result = factor(arn)
    assert (result.anchors.tolist(), result.converged) == (TALL_ANCHORS, True)
    assert result.price_usd == pytest.approx(braket.billed)
    assert result.shots == sum(task.request["shots"] for task in braket.tasks)
    assert all("#pragma braket verbatim" in source for source in braket.circuits)


def test_random_bits_do_not_find_the_anchors(braket):
    braket.readout_error = 0.5
    result = factor(CEPHEUS)
    assert (result.anchors.tolist() == TALL_ANCHORS, result.converged) == (False, False)


def test_each_step_of_the_search_is_one_program_set(braket, monkeypatch):
    steps, plan = [], RemoteBackend.plan_batches
    monkeypatch.setattr(RemoteBackend, "plan_batches", lambda *a: steps.append(a[1]) or plan(*a))
    factor(CEPHEUS)
    assert [len(task.sources) for task in braket.tasks] == [sum(map(len, step)) for step in steps]
    assert max(map(len, steps)) > 1  # several tiles shared one


@pytest.mark.parametrize(
    ("arn", "moment", "seed"),
    [(FORTE, "unanswered", ()), (CEPHEUS, "while fetching", ()), (CEPHEUS, "answered", (7,))],
)
def test_a_killed_command_sends_what_an_unbroken_one_does(
    arn, moment, seed, braket, cli, tmp_path, monkeypatch
):
    np.save(tmp_path / "x.npy", TALL)

    def command(*seed):
        options = ["--backend", f"braket:{arn}?max_cost=500", "--max-shots", TALL_SHOTS]
        options += ["--seed", *seed] if seed else []
        return json.loads(cli("factor", tmp_path / "x.npy", "--rank", 3, "--json", *options).out)

    run_until_killed(lambda: command(*seed), braket, moment, 3 if arn == FORTE else 2)
    resumed, sent = command(*seed), braket.circuits
    assert resumed["price_usd"] == pytest.approx(braket.billed)

    monkeypatch.setenv("QDCA_HOME", str(tmp_path / "elsewhere"))
    braket.reset(braket.documents)
    braket.readout_error = 0.02
    unbroken = command(resumed["seed"])
    assert sent == braket.circuits
    for field in ("anchors", "shots", "price_usd"):
        assert resumed[field] == unbroken[field]


def test_a_run_is_resumed_on_other_qubits_after_the_calibration_has_drifted(braket):
    line = [(qubit, qubit + 1) for qubit in range(11)]
    braket.documents[CEPHEUS] = lattice_device({e: 0.99 if e[1] < 6 else 0.98 for e in line})
    factor(CEPHEUS, cap=0.5)
    [first] = braket.tasks
    braket.documents[CEPHEUS] = lattice_device({e: 0.5 if e[1] < 6 else 0.98 for e in line})
    result = factor(CEPHEUS)
    assert result.anchors.tolist() == TALL_ANCHORS
    assert result.circuits == len(braket.circuits)
    assert ("$3" in first.sources[0], "$3" in braket.circuits[-1]) == (True, False)
