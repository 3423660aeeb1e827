"""Text files: a GCT file by what it says of itself, and any other as a table."""

import bz2
import codecs
import gzip
import lzma
import re
from pathlib import Path
from typing import Any

from qdca_core.errors import InputError
from qdca_core.io import gct
from qdca_core.io.dataset import Dataset
from qdca_core.io.delimited import TextRows
from qdca_core.io.limits import check_memory
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.table import read_table

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_GCT_VERSION = re.compile(rb'"?#1\.[23]"?[\t,; ]*\n')
_MARKUP = re.compile(rb'\s*(?:\{\s*"|\[\s*[\[{]|<\?xml|<!doctype|<html)', re.IGNORECASE)
_BYTES_PER_CHARACTER = 2  # the text, and then its numbers
_READ_SIZE = 1 << 24


def read(path: Path, options: ReadOptions) -> Dataset:
    data = _as_utf8(_unpacked(path), options.encoding)
    if _MARKUP.match(data):
        raise InputError("this is JSON, XML or a web page, not a table")
    rows = TextRows(data, options.skip_lines)
    by_hand = options.skip_lines or options.label_columns is not None
    if _GCT_VERSION.match(data) and not by_hand:
        return gct.read_rows(rows, options)
    return read_table(rows, options)


def _unpacked(path: Path) -> bytes:
    check_memory(_BYTES_PER_CHARACTER * path.stat().st_size, "reading this text")
    if path.suffix.lower() not in OPENERS:
        return path.read_bytes()
    blocks = []
    with OPENERS[path.suffix.lower()](path) as file:
        while block := file.read(_READ_SIZE):  # A compressed file's size says nothing.
            blocks.append(block)
            check_memory(_BYTES_PER_CHARACTER * sum(map(len, blocks)), "reading this text")
    return b"".join(blocks)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    """With a line feed after every line."""
    try:
        if encoding or not data.isascii():
            data = data.decode(encoding or "utf-8").encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}; try cp1252 or utf-16") from None
    except UnicodeError:
        raise InputError(
            f"this is not {encoding or 'utf-8'} text; name its encoding, such as --encoding cp1252 "
            "(Excel's CSV) or --encoding utf-16 (Excel's Unicode text)"
        ) from None
    if b"\0" in data[:4096]:
        raise InputError("this is binary data, or text that needs --encoding utf-16-le")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"
