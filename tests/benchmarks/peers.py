"""What the anchoring benchmarks share: the classical peers, the data folder, Markdown tables."""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"
classical = SimpleNamespace(**runpy.run_path(str(SHARED / "baselines" / "classical.py")))
CONTROLS = "uniform", "leverage"


def table(title, *headings):
    print(f"\n## {title}\n")
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def verdict(met):
    return "met" if met else "MISSED"


def run_parts(*parts):
    """Those named on the command line, or else all."""
    for part in parts:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
