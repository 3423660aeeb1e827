"""On a paid backend the suite spends only what was agreed, and never twice."""

import io

import pytest

from qdca_conformance import parametrize_with_checks, run_suite
from qdca_core.backends.jobs import JobFailedError, JobTimedOutError, SpendingCapError
from qdca_core.errors import BackendError, InputError
from tests.conformance.faulty import Sound
from tests.journal.service import Device

ONLY = ["contract.unknown_operation", "contract.bit_order", "gates.x", "gates.h"]
COST = 3 * (0.3 + 4000 * 0.007)


class Paid(Device):
    def lower(self, circuit):
        return Sound().lower(circuit)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("max_cost", [None, 0, COST - 0.01])
def test_nothing_is_sent_unless_the_cap_covers_the_whole_run(tmp_path, max_cost):
    device = Paid(tmp_path, max_cost)
    with pytest.raises(
        SpendingCapError, match=r"3 circuits \(12,000 shots\) on Paid would cost \$84\.90"
    ):
        run_suite(device, only=ONLY)
    assert not device.jobs


def test_the_report_has_what_was_billed(tmp_path):
    device = Paid(tmp_path, COST)
    report = run_suite(device, only=ONLY)
    assert report.verdict == "passed"
    assert [report.cost_usd, device.billed] == pytest.approx([COST, COST])


def test_one_yes_at_the_terminal_covers_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", Terminal("y\n"))
    monkeypatch.setattr("sys.stderr", prompts := Terminal())
    assert run_suite(Paid(tmp_path), only=ONLY).passed
    assert prompts.getvalue().count("Send?") == 1


def test_a_time_out_is_no_verdict_and_the_rerun_pays_for_nothing_twice(tmp_path):
    with pytest.raises(JobTimedOutError):
        run_suite(Paid(tmp_path, COST, fetch=[None, JobTimedOutError("queued")]), only=ONLY)
    device = Paid(tmp_path, COST)
    assert run_suite(device, only=ONLY).passed
    assert device.billed == pytest.approx(COST)


def test_a_circuit_that_cannot_be_planned_is_found_before_any_spending(tmp_path):
    device = Paid(tmp_path, COST, plan=[None, None, InputError("too many gates")])
    with pytest.raises(BackendError, match=r"cannot plan gates\.h.*too many gates"):
        run_suite(device, only=ONLY)
    assert not device.jobs


def test_a_failed_free_job_fails_its_check_alone(tmp_path):
    report = run_suite(Paid(tmp_path, price=0, fetch=[None, JobFailedError("fault")]), only=ONLY)
    assert [result.name for result in report.failures] == ["gates.x"]


def test_a_price_without_a_journal_is_refused():
    with pytest.raises(InputError, match="no cap could hold it"):
        run_suite(Sound(cost_per_shot=0.01))


def test_pytest_cases_never_spend(tmp_path):
    device = Paid(tmp_path, 1000)
    (case,) = parametrize_with_checks(device, only=["gates.x"]).args[1]
    with pytest.raises(InputError, match="costs money"):
        case.values[0]()
    assert not device.jobs
