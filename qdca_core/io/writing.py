"""Writing files that are whole, and labels that stay text."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from qdca_core.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@")
_SCRATCH = ".qdca-{}.partial"
_SECONDS_TO_LOCK = 0.5
_MOVING = "moving"  # in a scratch folder, lists the files that are being moved out of it


def csv_text(value: object) -> str:
    """`value` as a cell that no spreadsheet runs as a formula. Quoting is left to `csv.writer`."""
    text = "" if value is None else str(value)
    if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")):
        return f"'{text}"
    return text


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure of the file system as an error that names `path` and the cause."""
    try:
        yield
    except OSError as error:
        # NumPy and GDAL report a short write without the system's reason.
        cause = error.strerror or f"{error}; is the disk full, or the file past a size limit?"
        raise InputError(f"cannot write to {path}: {cause}") from error


def write_atomically(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Leave `path` as it was or holding all of `data` (text as UTF-8), whatever interrupts."""
    target = Path(path)
    with writing(target), _scratch_folder(target.parent) as scratch:
        with (scratch / "file").open("xb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        (scratch / "file").replace(target)


@contextmanager
def staged_folder(folder: Path, *, replaces: Sequence[str], manifest: str) -> Iterator[Path]:
    """An empty folder to write into, whose files move to `folder` once all are written.

    They take the place of the files named in `replaces`; the user's other files stay. The
    manifest is the first to go and the last to come, so a folder that has one is complete.
    """
    with writing(folder):
        _clear_abandoned(folder.parent)
        with _scratch_folder(folder if folder.is_dir() else folder.parent) as scratch:
            (staging := scratch / "files").mkdir()
            yield staging
            if not folder.exists():
                staging.rename(folder)
                return
            names = sorted((file.name for file in staging.iterdir()), key=manifest.__eq__)
            (scratch / _MOVING).write_text("\n".join(names), encoding="utf-8")
            for name in (manifest, *replaces):
                (folder / name).unlink(missing_ok=True)
            for name in names:
                (staging / name).replace(folder / name)


def finished_files(folder: Path, names: Sequence[str]) -> list[str]:
    """Those of `names` in `folder` that no killed write left there."""
    debris = {name for scratch in _abandoned(folder) for name in _half_moved(scratch)}
    return [name for name in names if name not in debris and (folder / name).exists()]


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Locked while in use. The system frees a killed process's lock, which shows it abandoned."""
    from filelock import FileLock

    _clear_abandoned(parent)
    scratch = parent / _SCRATCH.format(secrets.token_hex(4))
    try:
        scratch.mkdir(parents=True)
        with FileLock(scratch / "lock"):
            yield scratch
    finally:
        _remove(scratch)


def _abandoned(parent: Path) -> Iterator[Path]:
    from filelock import FileLock

    for scratch in parent.glob(_SCRATCH.format("*")):
        # A folder that holds only its lock, or nothing, may be about to be locked.
        with suppress(OSError):  # in use, or another user's
            if any(file.name != "lock" for file in scratch.iterdir()) or _is_old(scratch):
                with FileLock(scratch / "lock", timeout=0):
                    pass
                yield scratch


def _is_old(scratch: Path) -> bool:
    return time.time() - scratch.stat().st_mtime > _SECONDS_TO_LOCK


def _half_moved(scratch: Path) -> list[str]:
    """The files that left `scratch`, if the last of them, the manifest, did not."""
    with suppress(OSError, ValueError):
        names = (scratch / _MOVING).read_text(encoding="utf-8").split("\n")
        waiting = {file.name for file in (scratch / "files").iterdir()}
        if names[-1] in waiting:
            return [Path(name).name for name in names if name not in waiting]
    return []


def _remove(scratch: Path) -> None:
    for name in _half_moved(scratch):
        with suppress(OSError):
            (scratch.parent / name).unlink()
    shutil.rmtree(scratch, ignore_errors=True)


def _clear_abandoned(parent: Path) -> None:
    for scratch in list(_abandoned(parent)):
        _remove(scratch)
