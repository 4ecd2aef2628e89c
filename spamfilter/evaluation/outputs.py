"""Files for results, which name private mail and must never replace anything that matters."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spamfilter.config import Settings
from spamfilter.errors import StorageError, UsageError

_PRIVATE = 0o600


def refuse_overwriting(outputs: Sequence[str], inputs: Sequence[str], settings: Settings) -> None:
    """`inputs` are files and folders. A new file in such a folder harms nothing."""
    own = [settings.db + ending for ending in ("", "-wal", "-shm", "-journal")]
    for position, output in enumerate(outputs):
        if any(_same(output, path) for path in own):
            clash = "the model"
        elif settings.file and _same(output, settings.file):
            clash = "the settings file"
        elif any(_same(output, other) for other in outputs[:position]):
            clash = "named for both the scores and the report"
        elif os.path.isfile(output) and _is_among(output, inputs):
            clash = "among the mail to read"
        else:
            continue
        raise UsageError(f"{output} is {clash}; choose another file to write")


@contextmanager
def reserve(path: str) -> Iterator[Callable[[str], None]]:
    """Open `path` now, and give a function to fill it. A run that fails leaves it as it was."""
    is_new = not os.path.lexists(path)
    with _explaining(path):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, _PRIVATE)

    def fill(text: str) -> None:
        with _explaining(path), open(descriptor, "wb", closefd=False) as file:
            if os.path.isfile(descriptor):
                os.fchmod(descriptor, _PRIVATE)
                file.truncate()
            file.write(text.encode(errors="backslashreplace"))

    try:
        yield fill
    except BaseException:
        if is_new:
            with suppress(OSError):
                os.remove(path)
        raise
    finally:
        os.close(descriptor)


@contextmanager
def _explaining(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error


def _is_among(output: str, inputs: Sequence[str]) -> bool:
    places = [Path(output), *Path(output).resolve().parents]
    return not {_inode(place) for place in places}.isdisjoint(filter(None, map(_inode, inputs)))


def _same(path: str, other: str) -> bool:
    return (_inode(path) or os.path.realpath(path)) == (_inode(other) or os.path.realpath(other))


def _inode(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
