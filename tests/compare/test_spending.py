import pytest

from qdca_core.backends.jobs import JobFailedError, SpendingCapError
from qdca_core.backends.registry import load_backend as load
from qdca_core.compare import compare
from tests.journal.service import Device

pytestmark = pytest.mark.usefixtures("no_report")
# Each cell costs two dollars.
THREE_CASES = {"sizes": 4, "seeds": range(3), "directions": 2, "shots": 100}


@pytest.fixture
def device(tmp_path):
    def make(name, max_cost=None, **more):
        (tmp_path / name).mkdir(exist_ok=True)
        made = Device(tmp_path / name, max_cost, **more)
        made.spec = name if max_cost is None else f"{name}?max_cost={max_cost}"
        return made

    return make


def statuses(comparison):
    return [
        row["status"]
        for row in comparison
        if row["backend"] not in ("numpy", "leverage", "uniform")
    ]


def test_one_cap_covers_all_backends_and_all_reruns(tmp_path, device):
    a, b = device("a"), device("b")
    for _ in range(2):
        comparison = compare([a, b], tmp_path / "out", max_cost=7, **THREE_CASES)
        assert statuses(comparison) == ["done"] * 3 + ["capped"] * 3
        assert a.billed + b.billed == pytest.approx(6)
    comparison = compare([a, b], tmp_path / "out", max_cost=12, **THREE_CASES)
    assert statuses(comparison) == ["done"] * 6
    assert a.billed + b.billed == pytest.approx(12)
    assert sum(row["cost_usd"] for row in comparison) == pytest.approx(12)
    recorded = {job for row in comparison for job in row["job_ids"].split()}
    assert recorded == {job["handle"] for job in a.jobs + b.jobs}


def test_a_folder_keeps_its_cap_on_a_machine_with_another_journal(tmp_path, device, monkeypatch):
    for home, cap, billed in [("one", 3, 2), ("two", 3, 2), ("two", 5, 4), ("one", 5, 4)]:
        monkeypatch.setenv("QDCA_HOME", str(tmp_path / home))
        compare(device("a"), tmp_path / "out", max_cost=cap, **THREE_CASES)
        assert device("a").billed == pytest.approx(billed)


def test_a_config_strings_cap_is_for_the_whole_comparison_and_can_be_raised(tmp_path, device):
    compare(device("a", 3), tmp_path / "out", **THREE_CASES)
    assert device("a").billed == pytest.approx(2)
    assert statuses(compare(device("a", 6), tmp_path / "out", **THREE_CASES)) == ["done"] * 3
    assert device("a").billed == pytest.approx(6)


def test_nothing_is_spent_without_a_cap_not_even_under_another_backends(tmp_path, device):
    with pytest.raises(SpendingCapError, match=r"6 cells on a, b would cost \$12\.00"):
        compare([device("a", 50), device("b")], tmp_path / "out", **THREE_CASES)
    assert device("a").jobs == device("b").jobs == []


def test_one_yes_at_the_terminal_covers_the_comparison(tmp_path, device, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "qdca_core.compare.running.ask_for_cap",
        lambda what, cost, spent: asked.append(cost) or cost,
    )
    assert statuses(compare(device("a"), tmp_path / "out", **THREE_CASES)) == ["done"] * 3
    assert asked == [pytest.approx(6)]


def test_nothing_is_paid_for_twice(tmp_path, device, monkeypatch):
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        compare(device("a", 6, fetch=[KeyboardInterrupt()]), out, **THREE_CASES)
    compare(device("a", 6), out, **THREE_CASES)
    for record in out.glob("records/*.json"):
        record.unlink()
    compare(device("a", 99), out, **THREE_CASES)
    monkeypatch.setattr("platform.python_version", lambda: "9.9")
    assert statuses(compare(device("a", 99), out, **THREE_CASES)) == ["done"] * 3
    assert device("a").billed == pytest.approx(6)


def test_a_new_folder_gets_new_samples_not_the_last_comparisons(tmp_path, device):
    for day in ("monday", "tuesday"):
        compare(device("a", 6), tmp_path / day, **THREE_CASES)
    assert device("a").billed == pytest.approx(12)


def test_a_failed_job_still_shows_its_cost(device):
    comparison = compare(device("a", 6, fetch=[JobFailedError("lost")]), **THREE_CASES)
    assert statuses(comparison) == ["failed", "done", "done"]
    assert comparison[1]["cost_usd"] == pytest.approx(2)


def test_paid_backends_stay_in_this_process(device, monkeypatch):
    paid = device("a", 6)
    monkeypatch.setattr(
        "qdca_core.compare.compared_backends.load_backend",
        lambda spec: paid if spec == "a" else load(spec),
    )
    # No worker could load "a".
    assert statuses(compare("a", jobs=2, **THREE_CASES)) == ["done"] * 3


def test_an_accounts_details_stay_out_of_the_results(device):
    paid = device("a", 2)
    paid.spec = "a?verbatim=true&bucket=our-private-bucket"
    comparison = compare(paid, sizes=4, directions=2, shots=100)
    assert comparison[1]["backend"].endswith("&verbatim=true")
    assert "private" not in "".join(record.model_dump_json() for record in comparison.records)


def test_objects_of_one_class_on_other_devices_get_their_own_cells(tmp_path):
    for name in ("one", "two"):
        paid = Device(tmp_path, 9)
        paid.device_id = name
        compare(paid, tmp_path / "out", sizes=4, directions=2, shots=100)
    assert paid.billed == pytest.approx(4)
