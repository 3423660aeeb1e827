"""Runs each page's `python` and `bash` blocks, in order, in an empty folder.

What needs an account, the network or the reader's own file is fenced as `console` or `py`.
"""

import os
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```(python|bash)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if FENCE.search(page.read_text(encoding="utf-8"))
]


def test_the_pages_that_newcomers_read_have_examples():
    assert {"README.md", "index.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


def run_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for language, source in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(source, page.name, "exec"), vars(module))
        else:
            done = subprocess.run(["bash", "-ec", source], capture_output=True, text=True)
            assert done.returncode == 0, f"{source}\n{done.stdout}\n{done.stderr}"
