"""Whatever stops a run, the same call again finishes it, and no task is lost or made twice."""

import numpy as np
import pytest

import qdca_core as qdca
from qdca_braket.devices.remote import RemoteBackend
from qdca_core.backends.jobs import (
    JobCancelledError,
    JobError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    SpendingCapError,
    SubmissionRejectedError,
)
from qdca_core.errors import BackendError
from tests.devices import machine
from tests.devices.documents import CEPHEUS, FORTE, lattice_device
from tests.devices.killing import run_until_killed

# The stand-in's threads are idle at each fork.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")

MATRIX = np.array([[3.0, 1], [1, 2]])
DIRECTIONS = np.array([[1.0, 0.2], [0.3, -1], [1, 1]])
MOMENTS = ["before sending", "unseen by the service", "unanswered", "answered", "while fetching"]


def project(arn=FORTE, options="max_cost=24.9"):
    """By default three tasks, under a cap that they use up."""
    return qdca.project(MATRIX, DIRECTIONS, f"braket:{arn}?{options}", 100, mitigate="none")


def assert_complete(samples, braket, paid_twice=0):
    """Each circuit ran once, and the result is what the stand-in produced for it."""
    assert len(set(braket.circuits)) == 3
    assert len(braket.circuits) == 3 + paid_twice
    expected = []
    for source in dict.fromkeys(braket.circuits):
        result = machine.execute(source, 100, as_probabilities=False)
        order = [
            result["measuredQubits"].index(q) for q in machine.measured_by(machine.parse(source))
        ]
        outcomes = np.array(result["measurements"])[:, order] @ [1, 2]
        expected.append(np.bincount(outcomes, minlength=2)[:2])
    np.testing.assert_array_equal(samples.counts, expected)


@pytest.mark.parametrize(("number", "honours_tokens"), [(1, False), (2, True), (3, False)])
@pytest.mark.parametrize("moment", MOMENTS)
def test_a_killed_client(moment, number, honours_tokens, braket):
    braket.honours_tokens = honours_tokens
    run_until_killed(project, braket, moment, number)
    assert_complete(project(), braket)


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_client_killed_over_a_program_set(moment, braket):
    braket.honours_tokens = False
    run_until_killed(lambda: project(CEPHEUS), braket, moment, 1)
    assert_complete(project(CEPHEUS), braket)


@pytest.mark.parametrize(("moment", "lag"), [("still on its way", 0), ("unanswered", 1)])
def test_a_task_that_search_shows_late_is_not_sent_again(moment, lag, braket, monkeypatch):
    braket.honours_tokens, braket.search_lag = False, lag
    monkeypatch.setattr(RemoteBackend, "find_delay", 4.0)
    run_until_killed(project, braket, moment, 3)
    assert_complete(project(), braket)


def test_the_search_reads_past_the_tasks_of_other_runs(braket):
    braket.honours_tokens = False
    qdca.project(MATRIX.T + 1, DIRECTIONS, f"braket:{FORTE}?max_cost=99", shots=100)
    braket.fail("created", [6], "InternalServiceException")
    with pytest.raises(BackendError, match="did not acknowledge"):
        project()
    samples = project()
    assert braket.calls["search"] == 4
    del braket.tasks[:3]
    assert_complete(samples, braket)


def test_a_search_that_fails_leads_to_no_submission(braket):
    braket.honours_tokens = False
    braket.fail("created", [1], "InternalServiceException")
    braket.fail("search", [2], "AccessDeniedException")
    for cause in ("did not acknowledge", "search .* failed"):
        with pytest.raises(BackendError, match=cause):
            project()
    assert braket.calls["create"] == 1
    assert_complete(project(), braket)


@pytest.mark.parametrize("tokens", [True, False], ids=["tokens honoured", "tokens ignored"])
@pytest.mark.parametrize("error", ["InternalServiceException", "ServiceUnavailable"])
@pytest.mark.parametrize("event", ["create", "created"])
def test_a_5xx_reply_to_a_submission(event, error, tokens, braket, monkeypatch):
    monkeypatch.setenv(
        "AWS_MAX_ATTEMPTS", "10"
    )  # the user's own setting must not bring retries back
    braket.honours_tokens = tokens
    braket.fail(event, [2], error)
    with pytest.raises(BackendError, match="did not acknowledge"):
        project()
    assert braket.calls["create"] == 2
    assert_complete(project(), braket)


@pytest.mark.parametrize(
    ("events", "error"),
    [
        (["device", "create", "get"], "ThrottlingException"),
        (["device", "get", "s3"], "InternalServiceException"),
    ],
)
def test_brief_trouble_is_waited_out(events, error, braket):
    braket.honours_tokens = False
    for event in events:
        braket.fail(event, [1, 2, 4], error)
    assert_complete(project(), braket)


@pytest.mark.parametrize(
    ("event", "error", "kind"),
    [
        ("create", "ThrottlingException", SubmissionRejectedError),
        ("get", "ServiceUnavailable", JobError),
    ],
)
def test_lasting_trouble_stops_the_run_until_it_ends(event, error, kind, braket):
    braket.honours_tokens = False
    braket.fail(event, range(2, 8), error)
    with pytest.raises(kind, match=error):
        project()
    assert_complete(project(), braket)


@pytest.mark.parametrize(
    ("status", "kind"), [("FAILED", JobFailedError), ("CANCELLED", JobCancelledError)]
)
def test_only_the_task_that_ended_badly_is_replaced(status, kind, braket):
    braket.honours_tokens = False
    braket.at("created", 2, lambda: setattr(braket.tasks[1], "status", status))
    with pytest.raises(kind) as stopped:
        project()
    assert stopped.value.handle == braket.tasks[1].arn
    assert ("the laser lost its lock" in str(stopped.value)) == (status == "FAILED")
    with pytest.raises(SpendingCapError):
        project()
    assert_complete(project(options="max_cost=33.2"), braket, paid_twice=1)


@pytest.mark.parametrize("status", ["FAILED", "COMPLETED"])
def test_a_program_set_keeps_the_circuits_that_ran(status, braket):
    def lose_one():
        braket.tasks[0].status = status
        failure = {"failureMetadata": {"failureReason": "a qubit drifted"}}
        braket.write(braket.tasks[0], "programs/1/executables/0.json", failure)

    braket.at("created", 1, lose_one)
    with pytest.raises(JobFailedError):
        project(CEPHEUS)
    assert_complete(project(CEPHEUS), braket, paid_twice=1)


def test_a_program_set_that_failed_whole(braket):
    def lose_all():
        braket.tasks[0].status = "FAILED"
        braket.delete(braket.tasks[0], "results.json")

    braket.at("created", 1, lose_all)
    with pytest.raises(JobFailedError, match="laser"):
        project(CEPHEUS)
    assert_complete(project(CEPHEUS), braket, paid_twice=3)


@pytest.mark.parametrize(
    ("arn", "path", "damage"),
    [
        (FORTE, "results.json", '{"measurements": [[0, 1'),
        (FORTE, "results.json", None),
        (CEPHEUS, "results.json", {"programResults": []}),
        (CEPHEUS, "programs/2/results.json", {}),
        (CEPHEUS, "programs/0/executables/0.json", {"measuredQubits": [0, 1]}),
    ],
)
def test_a_malformed_result_is_read_again_and_not_paid_again(arn, path, damage, braket):
    intact = []

    def spoil():
        intact.append(braket.stored(braket.tasks[0], path))
        if damage is None:
            braket.delete(braket.tasks[0], path)
        else:
            braket.write(braket.tasks[0], path, damage)

    braket.honours_tokens = False
    braket.at("created", 1, spoil)
    for _ in range(2):
        with pytest.raises(MalformedResultError) as stopped:
            project(arn, "max_cost=99")
    assert braket.tasks[0].arn in str(stopped.value)
    braket.write(braket.tasks[0], path, intact[0])
    assert_complete(project(arn), braket)


def test_a_task_that_timed_out_is_collected_later_even_from_a_retired_device(braket):
    braket.honours_tokens = False
    braket.at("created", 2, lambda: setattr(braket.tasks[1], "status", "QUEUED"))
    for _ in range(2):
        with pytest.raises(JobTimedOutError, match="QUEUED"):
            project(options="max_cost=99&timeout=0.05")
    braket.status, braket.documents[FORTE] = "RETIRED", {}
    braket.at(
        "get", braket.calls["get"] + 3, lambda: setattr(braket.tasks[1], "status", "COMPLETED")
    )
    assert_complete(project(), braket)


def test_a_result_is_decoded_as_it_was_placed_although_the_calibration_changed(braket):
    braket.documents[CEPHEUS] = lattice_device({(0, 1): 0.99, (1, 2): 0.95, (2, 3): 0.95})
    braket.at("created", 1, lambda: setattr(braket.tasks[0], "status", "RUNNING"))
    with pytest.raises(JobTimedOutError):
        project(CEPHEUS, "max_cost=1&verbatim=true&timeout=0")
    braket.documents[CEPHEUS] = lattice_device({(0, 1): 0.95, (1, 2): 0.95, (2, 3): 0.99})
    braket.tasks[0].status = "COMPLETED"
    assert_complete(project(CEPHEUS, "max_cost=1&verbatim=true"), braket)


@pytest.mark.parametrize("arn", [FORTE, CEPHEUS])
def test_a_result_is_collected_from_s3_after_braket_has_forgotten_its_task(arn, braket):
    braket.at("created", 1, lambda: setattr(braket.tasks[0], "status", "QUEUED"))
    with pytest.raises(JobTimedOutError):
        project(arn, "max_cost=24.9&timeout=0")
    for task in braket.tasks:
        task.created -= 91 * 86400
    result = braket.stored(braket.tasks[0], "results.json")
    braket.delete(braket.tasks[0], "results.json")
    with pytest.raises(MalformedResultError, match="another bucket"):
        project(arn)
    braket.write(braket.tasks[0], "results.json", result)
    assert_complete(project(arn), braket)


@pytest.mark.parametrize("inline", [{"programs"}, {"executables"}, {"programs", "executables"}])
def test_a_program_set_may_hold_its_results_inline(inline, braket):
    braket.inline = inline
    assert_complete(project(CEPHEUS), braket)
