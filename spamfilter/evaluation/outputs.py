"""Open the files for results, which name private mail and must replace nothing that matters."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spamfilter.config import Settings
from spamfilter.errors import StorageError, UsageError
from spamfilter.store.connection import SIDE_FILES

SCORES, REPORT = "scores file", "report"

# How each kind of output begins.
_OPENINGS = {
    SCORES: rb'\{"source": ".*, "log_odds": .*, "label": "(?:ham|spam)"\}\r?\n',
    REPORT: rb"<!DOCTYPE html>\s+(?:<[^<>]*>\s+)*<title>spamfilter evaluation</title>",
}
_OPENING_BYTES = 1 << 16
_PRIVATE = 0o600


def refuse_overwriting(outputs: Mapping[str, str], mail: Sequence[str], settings: Settings) -> None:
    """Raise `UsageError` unless each output is new, empty, or an earlier output of its kind.

    `outputs` has a path for each kind, and `mail` the files and folders that are to be read.
    """
    models = [path for path in (settings.db, settings.shared_db) if path]
    own = [path + ending for path in models for ending in ("", *SIDE_FILES)]
    for kind, output in outputs.items():
        if any(_same(output, path) for path in own):
            clash = "is the model"
        elif settings.file and _same(output, settings.file):
            clash = "is the settings file"
        elif sum(_same(output, other) for other in outputs.values()) > 1:
            clash = "is named for both the scores and the report"
        elif not os.path.isfile(output) or _is_earlier(output, kind):
            continue
        elif _is_among(output, mail):
            clash = "is among the mail to read"
        elif os.path.getsize(output):
            clash = f"exists, and is not an earlier {kind}"
        else:
            continue
        raise UsageError(f"{output} {clash}; choose another file to write")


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


def _is_earlier(output: str, kind: str) -> bool:
    with _explaining(output), open(output, "rb") as file:
        return re.match(_OPENINGS[kind], file.read(_OPENING_BYTES)) is not None


def _is_among(output: str, mail: Sequence[str]) -> bool:
    places = [Path(output), *Path(output).resolve().parents]
    return any(_same(place, path) for place in places for path in mail)


def _same(path: str | Path, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
