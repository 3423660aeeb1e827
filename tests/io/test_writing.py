import pytest

from qdca_core.io import csv_text, write_atomically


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
    with pytest.raises(OSError, match="no space"):
        write_atomically(path, b"new")
    assert path.read_bytes() == "Löss\n".encode()
    assert list(tmp_path.iterdir()) == [path]
