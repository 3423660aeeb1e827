"""Files in, files out. Each format's library is imported when such a file is opened."""

from qdca_core.io.dataset import Dataset, Georeference, Label, as_dataset
from qdca_core.io.reading import read
from qdca_core.io.writing import csv_text, write_atomically

__all__ = ["Dataset", "Georeference", "Label", "as_dataset", "csv_text", "read", "write_atomically"]
