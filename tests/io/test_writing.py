import subprocess
import sys

import pytest

from qdca_core.errors import InputError
from qdca_core.io import csv_text, write_atomically
from qdca_core.io.writing import finished_files, staged_folder

NAMES = ["run.json", "a.csv", "b.csv"]


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\tx", "\rx"])
def test_a_label_that_looks_like_a_formula_stays_text(label):
    assert csv_text(label) == f"'{label}"


def test_other_labels_are_unchanged():
    assert [csv_text(label) for label in ("a=b", 3, None)] == ["a=b", "3", ""]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("no space left")

    path = tmp_path / "result.txt"
    write_atomically(path, "Löss\n")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match=r"cannot write to .*result\.txt: no space"):
        write_atomically(path, b"new")
    assert path.read_bytes() == "Löss\n".encode()
    assert list(tmp_path.iterdir()) == [path]


def save(folder, text):
    with staged_folder(folder, replaces=NAMES, manifest="run.json") as staging:
        for name in NAMES:
            (staging / name).write_text(text)


KILLED = """
import os, pathlib, sys
from tests.io.test_writing import save
step, left = sys.argv[2], iter(range(int(sys.argv[3])))
real = getattr(pathlib.Path, step)
setattr(pathlib.Path, step, lambda *a, **k: os._exit(9) if next(left, -1) < 0 else real(*a, **k))
save(pathlib.Path(sys.argv[1]), "old")
"""


@pytest.mark.parametrize(
    ("exists", "step", "calls"), [(False, "write_text", 1), (True, "replace", 2)]
)
def test_a_rerun_clears_what_a_killed_write_left(tmp_path, pytestconfig, exists, step, calls):
    folder = tmp_path / "out"
    if exists:
        folder.mkdir()
    command = [sys.executable, "-c", KILLED, folder, step, str(calls)]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 9
    assert list(tmp_path.rglob("*.csv")) or list(tmp_path.rglob("*.json"))
    assert finished_files(folder, NAMES) == []
    save(folder, "new")
    assert {path.name for path in tmp_path.rglob("*")} == {"out", *NAMES}
    assert finished_files(folder, NAMES) == NAMES


def test_a_write_spares_the_users_files_and_another_write_under_way(tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    assert finished_files(tmp_path, NAMES) == ["a.csv"]
    with staged_folder(tmp_path / "one", replaces=NAMES, manifest="run.json") as staging:
        (staging / "run.json").write_text("one")
        save(tmp_path / "two", "two")
    assert [(tmp_path / name).read_text() for name in ("a.csv", "one/run.json", "two/a.csv")] == [
        "mine",
        "one",
        "two",
    ]
