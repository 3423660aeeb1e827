"""AnnData's .h5ad files. The rows are the observations, as in the file."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from qdca_core.installation import require
from qdca_core.io.dataset import Dataset, as_dataset
from qdca_core.io.features import of_one_type
from qdca_core.io.limits import check_indices, check_memory, check_sparse_shape
from qdca_core.io.options import ReadOptions
from qdca_core.io.variables import Variable, choose


def read(path: Path, options: ReadOptions) -> Dataset:
    require("anndata", "Reading an .h5ad file")
    import h5py
    from anndata.io import read_elem

    with warnings.catch_warnings(action="ignore"), h5py.File(path, "r") as file:
        places = {"X": "X", "raw": "raw/X"} | {n: f"layers/{n}" for n in file.get("layers", ())}
        nodes = {name: file[place] for name, place in places.items() if place in file}
        matrices = {name: Variable(_shape(node), "matrix", True) for name, node in nodes.items()}
        name = choose(matrices, options.var or ("X" if "X" in nodes else None))
        check_sparse_shape(matrices[name].shape)
        parts = nodes[name].values() if isinstance(nodes[name], h5py.Group) else [nodes[name]]
        check_memory(sum(part.nbytes for part in parts), "this matrix")
        values, cells = read_elem(nodes[name]), read_elem(file["obs"])
        genes = read_elem(file["raw/var" if name == "raw" else "var"])
    check_indices(values)
    dataset = replace(as_dataset(values), row_labels=_names(cells), column_labels=_names(genes))
    if options.var is None and (others := [other for other in nodes if other != name]):
        dataset = dataset.noting(f"Read {name}; --var also takes {', '.join(map(repr, others))}.")
    types = list(map(str, genes.get("feature_types", [])))
    return of_one_type(dataset, types, replace(options, var=None), across=True)


def _shape(node: Any) -> tuple[int, ...]:
    stated = node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
    return tuple(map(int, node.shape if stated is None else stated))


def _names(table: Any) -> list[str]:
    return list(map(str, table.index))
