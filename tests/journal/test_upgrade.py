"""A paid run that release 0.1.0 began asks for other circuits than today's search does."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import qdca_core as qdca
from qdca_core.execution.journal.store import journal_path
from tests.journal.service import Device


def dump():
    with closing(sqlite3.connect(journal_path())) as journal:
        return list(journal.iterdump())


@pytest.mark.parametrize("status", ["open", "finished"])
def test_it_is_left_whole_and_nothing_is_bought_until_it_is_abandoned(
    status, shared, tmp_path, cli
):
    released = shared("released/79ff45b")
    shutil.copyfile(released / "journal.sqlite3", journal_path())
    with closing(sqlite3.connect(journal_path())) as journal, journal:
        journal.execute("UPDATE jobs SET cost_usd = 4")
        journal.execute("UPDATE runs SET status = ?", [status])
    device, stored = Device(tmp_path, 1000), dump()
    device.spec = "qiskit:fake_torino"
    X = qdca.read(released / "small.csv")

    with pytest.raises(qdca.BackendError, match=r"paid \$8\.00.*qdca jobs 1 --abandon"):
        qdca.factor(X, 3, device, seed=5)
    assert (device.jobs, dump()) == ([], stored)

    assert cli("jobs", 1, "--abandon").status == 0
    assert qdca.factor(X, 3, device, seed=5).price_usd == pytest.approx(device.billed)
    assert {line for line in stored if '"results"' in line} <= set(dump())
