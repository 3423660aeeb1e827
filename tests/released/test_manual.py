"""The examples of the 0.1.0 manual still run. `manual` holds them as released: never edit."""

from pathlib import Path

import pytest

from tests.docs.test_examples import run_examples

PAGES = sorted(Path(__file__).with_name("manual").glob("*.txt"))


def test_every_page_that_had_examples_is_kept():
    assert len(PAGES) == 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run_unchanged(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)
