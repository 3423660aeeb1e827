"""The real SDK against the stand-in: what is sent, what it costs, and what comes back."""

import json
from unittest.mock import Mock

import numpy as np
import pytest
from braket.aws import AwsQuantumTask
from braket.error_mitigation import Debias

import qdca_core as qdca
from qdca_braket.devices.tasks import request
from qdca_core.backends.jobs import SpendingCapError, SubmissionRejectedError
from qdca_core.backends.registry import load_backend
from qdca_core.errors import BackendError, InputError
from qdca_core.ir import CX, RY, Batch, Circuit, H, X
from tests.devices import machine
from tests.devices.documents import CEPHEUS, EMERALD, FORTE, GARNET, IBEX, SV1
from tests.devices.problems import TALL, TALL_ANCHORS, TALL_SHOTS

MATRIX = np.array([[3.0, 1], [1, 2], [0, 1]])
DIRECTIONS = np.array([[1.0, 0.2], [0.3, -1], [1, 1]])
BELL = Circuit.measuring_all(2, H(0), CX(0, 1))


def project(arn, options="max_cost=999", shots=100):
    return qdca.project(MATRIX, DIRECTIONS, f"braket:{arn}?{options}", shots, mitigate="none")


@pytest.mark.parametrize(
    ("arn", "verbatim", "tasks"),
    [
        (FORTE, False, 3),
        (FORTE, True, 3),
        (CEPHEUS, False, 1),
        (CEPHEUS, True, 1),
        (GARNET, True, 1),
        (IBEX, True, 1),
        (SV1, False, 3),
    ],
)
def test_probabilities_are_post_selected_without_rounding(arn, verbatim, tasks, braket):
    braket.probabilities_only = True
    samples = project(arn, f"max_cost=30&verbatim={verbatim}")
    units = DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
    if arn == SV1:  # QPE, whose response is proportional only to within 1%
        shares = samples.counts / samples.kept[:, None]
        ideal = (units @ MATRIX.T) ** 2
        np.testing.assert_allclose(shares, ideal / ideal.sum(axis=1, keepdims=True), atol=0.02)
    else:
        ideal = (units @ MATRIX.T / np.linalg.norm(MATRIX, 2)) ** 2
        np.testing.assert_allclose(samples.counts, 100 * ideal, atol=1e-9)
    assert samples.job_ids == tuple(task.arn for task in braket.tasks)
    assert len(braket.tasks) == tasks
    assert all(("verbatim" in source) == verbatim for source in braket.circuits)


@pytest.mark.parametrize("arn", [FORTE, CEPHEUS])
def test_the_sdk_reads_the_same_counts_from_the_stand_in(arn, braket):
    batch = Batch(Circuit.measuring_all(2, X(1)), (0,), np.array([[0.6, 0.8], [1, 0]]), (100, 100))
    ours = load_backend(f"braket:{arn}?max_cost=99").run(batch, 0)[0]
    result = AwsQuantumTask(ours.job_id).result()
    counts = result.measurement_counts if arn == FORTE else result[0][0].counts
    assert ours.values.tolist() == [2, 3]
    assert ours.counts.tolist() == [counts["01"], counts["11"]]


@pytest.mark.parametrize(("arn", "count"), [(FORTE, 1), (CEPHEUS, 1), (SV1, 1), (CEPHEUS, 2)])
def test_the_request_is_what_the_sdk_would_send(arn, count):
    from braket.program_sets import ProgramSet

    backend, session = load_backend(f"braket:{arn}?verbatim={arn != SV1}"), Mock()
    lowered = backend.lower(BELL)
    specification = lowered if count == 1 else ProgramSet([lowered] * count)
    AwsQuantumTask.create(session, arn, specification, ("bucket", "tasks"), 100 * count)
    theirs = session.create_quantum_task.call_args.kwargs
    ours = request(backend.profile, [backend.program(BELL)] * count, 100)
    assert ours.keys() == theirs.keys() - {"deviceArn", "outputS3Bucket", "outputS3KeyPrefix"}
    for key, value in ours.items():
        assert json.loads(str(value)) == json.loads(str(theirs[key]))


def test_program_sets_keep_to_the_live_limits(braket):
    limits = braket.documents[CEPHEUS]["action"]["braket.ir.openqasm.program_set"]
    limits.update(maximumExecutables=3, maximumTotalShots=100)
    shots = (10, 40, 10, 10, 40, 10, 40, 500)
    states = np.eye(2)[[0, 1, 1, 0, 0, 1, 1, 0]]
    batch = Batch(Circuit.measuring_all(1), (0,), states, shots)
    outcomes = load_backend(f"braket:{CEPHEUS}?max_cost=2").run(batch, 0)
    assert [o.values.tolist() for o in outcomes] == states.argmax(axis=1)[:, None].tolist()
    assert tuple(o.counts.sum() for o in outcomes) == shots
    sent = [(len(task.sources), task.request["shots"]) for task in braket.tasks]
    assert sent == [(3, 30), (1, 10), (2, 80), (1, 40), (1, 500)]


def test_circuits_with_different_bodies_share_a_program_set(braket):
    bodies = [Circuit.measuring_all(2, X(1)), Circuit.measuring_all(1, X(0))]
    device = load_backend(f"braket:{CEPHEUS}")
    [task] = device.plan_batches([Batch.single(body, 50) for body in bodies], 0)
    results = device.fetch(device.submit(task, "token"), task)
    assert [result.values.tolist() for result in results] == [[2], [1]]
    assert task.cost_usd == pytest.approx(device.tariff.quote([50], [50]).usd)


@pytest.mark.parametrize(("floor", "sent"), [(300, [300]), (301, [100] * 3)])
def test_ionq_program_sets_keep_to_their_least_total(floor, sent, braket):
    limits = {"maximumExecutables": 100, "maximumTotalShots": 5000, "minimumTotalShots": floor}
    braket.documents[FORTE]["action"]["braket.ir.openqasm.program_set"] = limits
    device = load_backend(f"braket:{FORTE}?max_cost=99")
    assert qdca.project(MATRIX, DIRECTIONS, device, 100).shots.tolist() == [100] * 3
    assert [task.request["shots"] for task in braket.tasks] == sent
    assert device.tariff.quote([100] * 3).tasks == len(sent)


@pytest.mark.parametrize(("arn", "quota"), [(SV1, 50_000), (EMERALD, 20_000)])
def test_a_quota_holds_where_the_devices_file_overstates_it(arn, quota, braket):
    braket.probabilities_only = True
    qdca.project(MATRIX, DIRECTIONS[0], f"braket:{arn}?max_cost=99", quota + 2)
    assert [task.request["shots"] for task in braket.tasks] == [quota // 2 + 1] * 2


def test_a_program_set_is_split_to_fit_the_size_of_an_action(braket, monkeypatch):
    def limit(size):
        monkeypatch.setattr(machine, "ACTION_BYTES", size)
        monkeypatch.setattr("qdca_braket.devices.tasks.ACTION_BYTES", size)

    whole = project(CEPHEUS)
    size = len(braket.tasks.pop().request["action"])
    limit(size - 1)
    np.testing.assert_array_equal(project(CEPHEUS).counts, whole.counts)
    assert [len(task.sources) for task in braket.tasks] == [2, 1]
    limit(size // 4)
    with pytest.raises(InputError, match="bytes"):
        project(CEPHEUS)
    assert len(braket.tasks) == 2


def test_debiasing_is_asked_for_with_its_least_shots_and_their_price(braket):
    sets = {"maximumExecutables": 100, "maximumTotalShots": 50_000}
    braket.documents[FORTE]["action"]["braket.ir.openqasm.program_set"] = sets
    with pytest.raises(InputError, match="at least 2500 shots"):
        project(FORTE, "max_cost=999&debias=true", 2499)
    with pytest.raises(SpendingCapError, match=r"\$600\.90"):
        project(FORTE, "max_cost=600&debias=true", 2500)
    project(FORTE, "max_cost=601&debias=true", 2500)
    session, device = Mock(), load_backend(f"braket:{FORTE}")
    circuit, debias = device.lower(BELL), {"errorMitigation": Debias()}
    AwsQuantumTask.create(session, FORTE, circuit, ("bucket", "tasks"), 2500, debias)
    theirs = json.loads(session.create_quantum_task.call_args.kwargs["deviceParameters"])
    sent = [json.loads(task.request["deviceParameters"]) for task in braket.tasks]
    assert [each["errorMitigation"] for each in sent] == [theirs["errorMitigation"]] * 3
    assert device.identity != load_backend(f"braket:{FORTE}?debias=true").identity
    with pytest.raises(InputError, match="no debiasing"):
        load_backend(f"braket:{CEPHEUS}?debias=true")


@pytest.mark.parametrize(
    ("options", "compile", "verbatim"),
    [("", None, True), ("&verbatim=false", None, False), ("", "exact", True)],
)
def test_circuits_are_verbatim_by_default(options, compile, verbatim, braket):
    braket.probabilities_only, tile = True, np.random.default_rng(0).normal(size=(16, 4))
    spec = f"braket:{CEPHEUS}?max_cost=1{options}"
    [counts] = qdca.project(tile, tile[0], spec, 100, compile=compile, mitigate="none").counts
    assert ("verbatim" in braket.circuits[0]) == verbatim
    assert np.corrcoef(counts, (tile @ tile[0]) ** 2)[0, 1] > 0.95


def test_a_run_that_the_provider_compiles_is_no_replay_of_a_verbatim_one(braket):
    for options in ("", "&verbatim=false"):
        qdca.project(MATRIX, [1, 0], f"braket:{CEPHEUS}?max_cost=1{options}", 100, seed=1)
    assert ["verbatim" in circuit for circuit in braket.circuits] == [True, False]


def test_shots_are_split_by_the_live_limit(braket):
    braket.documents[FORTE]["service"]["shotsRange"] = [10, 60]
    assert project(FORTE).shots.tolist() == [100] * 3
    assert [task.request["shots"] for task in braket.tasks] == [50] * 6


@pytest.mark.parametrize("arn", [FORTE, CEPHEUS, SV1, GARNET])
def test_nothing_is_sent_without_max_cost(arn, braket):
    with pytest.raises(SpendingCapError, match="max_cost"):
        project(arn, "")
    assert braket.calls["create"] == 0


@pytest.mark.parametrize(("arn", "cost"), [(FORTE, 24.9), (CEPHEUS, 0.4275), (SV1, 0.0563)])
def test_the_cap_is_held_to_the_live_price(arn, cost, braket):
    price = braket.documents[arn]["service"]["deviceCost"]
    price["price"] *= 1.01
    with pytest.raises(SpendingCapError):
        project(arn, f"max_cost={cost}")
    assert braket.calls["create"] == 0
    price["price"] /= 1.01
    assert project(arn, f"max_cost={cost}").circuits == 3


def test_a_price_that_rises_after_the_plan_is_not_paid(braket, monkeypatch):
    monkeypatch.setattr("qdca_braket.devices.remote._FRESH_SECONDS", 0)
    price = braket.documents[FORTE]["service"]["deviceCost"]
    braket.at("created", 1, lambda: price.update(price=1))
    with pytest.raises(SubmissionRejectedError, match=r"rose from \$8.30 to \$100.30"):
        project(FORTE)
    assert len(braket.tasks) == 1


def test_a_simulator_is_charged_for_the_size_of_its_circuit(braket):
    def cost(width, gates=99):
        circuit = Circuit.measuring_all(
            width, *(RY(q, 1) for q in range(width)), *[CX(0, 1)] * gates
        )
        return load_backend(f"braket:{SV1}").plan(Batch.single(circuit, 10), 0)[0].cost_usd

    assert cost(2) == pytest.approx(0.075 / 4)
    assert 0.075 < cost(28) < 1
    assert cost(31, 5000) == pytest.approx(0.075 * 60 * 6)
    assert cost(32, 5000) == pytest.approx(0.075 * 60 * 11)


def test_shots_that_the_device_lost_are_not_counted(braket):
    braket.probabilities_only = True
    braket.at("created", 2, lambda: setattr(braket.tasks[1], "successful_shots", 90))
    assert project(FORTE).shots.tolist() == [100, 90, 100]


def test_results_go_to_the_bucket_that_is_asked_for(braket):
    import boto3

    boto3.Session().client("s3").create_bucket(Bucket="amazon-braket-mine")
    project(CEPHEUS, "max_cost=1&bucket=amazon-braket-mine")
    assert braket.tasks[0].request["outputS3Bucket"] == "amazon-braket-mine"


def test_an_unknown_device_has_no_offline_estimate(braket):
    with pytest.raises(InputError, match="calibration=FILE"):
        qdca.estimate(MATRIX, 2, backend=f"braket:{GARNET}")
    assert not braket.calls


def test_a_device_that_does_not_exist_is_named(braket):
    with pytest.raises(BackendError, match=r"cannot read arn:.*Forte-9.*ResourceNotFound"):
        project(FORTE.replace("Enterprise-1", "9"))


def test_missing_credentials_are_explained(braket, monkeypatch):
    monkeypatch.setattr("botocore.session.Session.get_credentials", lambda self: None)
    with pytest.raises(BackendError, match=r"no AWS credentials.*emulate=true"):
        project(FORTE)


def test_the_factor_command_runs_on_a_device_that_has_no_built_in_profile(braket, cli, tmp_path):
    np.save(tmp_path / "x.npy", TALL)
    options = ["--backend", f"braket:{GARNET}?max_cost=20", "--max-shots", TALL_SHOTS, "--seed", 0]
    done = cli("factor", tmp_path / "x.npy", "--rank", 3, "--json", *options)
    assert done.status == 0, done.err
    result = json.loads(done.out)
    assert result["anchors"] == TALL_ANCHORS
    assert result["price_usd"] == pytest.approx(braket.billed)
