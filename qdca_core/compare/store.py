"""Records on disk: one JSON file each, which appears whole or not at all."""

import json
import logging
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from qdca_core.compare.records import FORMAT, Record
from qdca_core.errors import InputError
from qdca_core.io import write_atomically

_ID = "comparison-id"
_log = logging.getLogger("qdca")


class DamagedRecordError(InputError):
    """A file among the records does not hold one."""


class Store:
    """The `records` folder of one comparison."""

    def __init__(self, directory: Path) -> None:
        self.folder = directory / "records"

    def create(self) -> str | None:
        """Make the folder if it is new. Returns the id under which its spending is kept."""
        self.folder.mkdir(exist_ok=True)
        path = self.folder / _ID
        with FileLock(self.folder / ".lock"):
            if not path.exists():
                write_atomically(path, f"1:{uuid.uuid4()}\n")
        return self.id()

    def id(self) -> str | None:
        """None if its file is missing or damaged."""
        with suppress(OSError, ValueError):
            text = (self.folder / _ID).read_text(encoding="ascii").strip()
            uuid.UUID(text.partition(":")[2])
            return text
        return None

    def add(self, record: Record) -> None:
        write_atomically(self.folder / f"{record.key}.json", record.model_dump_json())

    def all(self) -> list[Record]:
        """Every readable record. A damaged one is named in a warning and left where it is."""
        if (self.folder / _ID).exists() and not self.id():
            _log.warning("%s is damaged; it is left out", self.folder / _ID)
        records = []
        for path in sorted(self.folder.glob("[!.]*.json")):
            try:
                records.append(_read(path))
            except DamagedRecordError as error:
                _log.warning("%s; it is left out", error)
        return records


def claim(directory: Path, names: Iterable[str]) -> Path:
    """Make `directory` a place for these files, unless they would replace the user's own."""
    marker = directory / ".qdca"
    if not (marker.exists() or (Store(directory).folder / _ID).exists()):
        for path in filter(Path.exists, map(directory.joinpath, names)):
            raise InputError(f"{path} was not written by this command: choose another folder")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        marker.touch()
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}") from error
    return directory


def load(directories: Iterable[Path]) -> list[Record]:
    """The records of these comparisons; each must have some."""
    records = []
    for directory in directories:
        if not (found := Store(directory).all()):
            raise InputError(f"{directory} holds no records: name the folder that compare wrote")
        records += found
    return records


def _read(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise DamagedRecordError(f"{path} is damaged ({error})") from error
    if isinstance(stored, dict) and stored.get("format", FORMAT) not in (1, FORMAT):
        raise InputError(
            f"{path} has format {stored['format']!r}, and this version of QDCA reads up to {FORMAT}"
        )
    try:
        return Record.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "record"
        problem = first["msg"].removeprefix("Value error, ")
        raise DamagedRecordError(f"{path} is damaged ({where}: {problem})") from error
    except InputError as error:  # options that contradict each other
        raise DamagedRecordError(f"{path} is damaged ({error})") from error
