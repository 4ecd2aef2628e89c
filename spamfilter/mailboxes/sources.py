"""What a scan hands back: where messages lie, folder by folder."""

import os
import re
from typing import NamedTuple

# What a message is cut from: a path, the descriptor of the spool, or bytes in memory.
Holder = str | int | bytes

_NUMBER = re.compile("([0-9]+)")


class Source(NamedTuple):
    """Where one message lies. The fields after `mtime` are private to this package."""

    name: str
    fingerprint: int  # changes whenever the message may have; 0 if there is no telling
    mtime: float
    holder: Holder | None = None  # None: the whole of the file `name`
    offset: int = 0
    length: int = 0
    checksum: int | None = None
    quoted: bool = False


class Folder(NamedTuple):
    name: str
    label: str  # "spam", "ham", "skip" or "unknown"
    sources: list[Source]
    ignored: int = 0  # deleted messages and drafts, which are not among the sources


class Scan(NamedTuple):
    folders: list[Folder]
    problems: list[str]


def fingerprint(status: os.stat_result, offset: int = 0) -> int:
    # Unlike that of text, the hash of integers is the same in every run.
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, offset))


def whole_file(path: str, status: os.stat_result) -> Source:
    return Source(path, fingerprint(status), status.st_mtime)


def natural_order(entry: os.DirEntry[str]) -> list[str | int]:
    """A sort key that puts 9 before 10."""
    pieces = _NUMBER.split(entry.name)
    pieces[1::2] = map(int, pieces[1::2])
    pieces += (-1, entry.name)  # so that 01 and 1 do not tie
    return pieces


def cannot_read(path: str, error: OSError) -> str:
    return f"cannot read {path}: {error.strerror or error}"


def without_repeats(folders: list[Folder]) -> list[Folder]:
    """Keep a file that has several names once, where it says most, and drop empty folders."""
    precedence = ("spam", "skip", "ham", "unknown")
    seen: set[int] = set()
    for folder in sorted(folders, key=lambda folder: precedence.index(folder.label)):
        fresh = []
        for source in folder.sources:
            if source.fingerprint not in seen or not source.fingerprint:
                seen.add(source.fingerprint)
                fresh.append(source)
        folder.sources[:] = fresh
    return [folder for folder in folders if folder.sources or folder.ignored]
