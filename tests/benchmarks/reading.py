"""Reading tables: `qdca.read`, which finds the layout itself, beside pandas, which is told it.

Run with `python -m tests.benchmarks.reading`. Times are CPU seconds, the best of seven taken in
turn, and a ratio is QDCA's time over pandas'. QDCA rounds each number correctly; pandas does so
only with `float_precision="round_trip"` ("exact"). It reads the workbook with calamine, its
quickest engine.
"""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qdca_core.io import read


def cases(rng):
    """Name, file name, table and the dialect that pandas is given."""
    spectra = pd.DataFrame(rng.random((20_000, 200)), columns=range(400, 2400, 10))
    counts = pd.DataFrame(rng.poisson(3, (20_000, 500))).add_prefix("cell").add_prefix("g", axis=0)
    narrow = pd.DataFrame(rng.random((500_000, 4)).round(4), columns=list("abcd"))
    yield "spectra, 6 decimals", "a.csv", spectra.round(6), {}
    yield "spectra, every digit", "b.csv", spectra[:10_000], {}
    yield "decimal commas", "c.csv", spectra.round(6), {"sep": ";", "decimal": ","}
    yield "counts", "d.tsv", counts, {"sep": "\t"}
    yield "long and narrow", "e.csv", narrow, {}
    yield "short and wide", "f.csv", counts.T[:100], {}
    yield "workbook", "g.xlsx", spectra[:500], {}


def seconds(*functions):
    times = [
        [timeit.timeit(function, timer=time.process_time, number=1) for function in functions]
        for _ in range(7)
    ]
    return np.min(times, axis=0)


def main():
    print("| Table | Shape | MB | QDCA | pandas | ratio | pandas, exact | ratio |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, file, table, dialect in cases(np.random.default_rng(0)):
            path = Path(folder, file)
            excel = path.suffix == ".xlsx"
            (table.to_excel if excel else table.to_csv)(path, **dialect)
            peer = exact = partial(pd.read_excel, path, index_col=0, engine="calamine")
            if not excel:
                peer = partial(pd.read_csv, path, index_col=0, **dialect)
                exact = partial(peer, float_precision="round_trip")
            np.testing.assert_allclose(read(path).values, table.to_numpy(), rtol=1e-14)
            ours, theirs, rounding = seconds(partial(read, path), peer, exact)
            print(
                f"| {name} | {len(table):,} x {table.shape[1]:,} | {path.stat().st_size / 1e6:.0f} "
                f"| {ours:.3f} | {theirs:.3f} | {ours / theirs:.2f} "
                f"| {rounding:.3f} | {ours / rounding:.2f} |"
            )


if __name__ == "__main__":
    main()
