"""Name the cause when a model file cannot be used."""

import os
import sqlite3

from spamfilter.errors import DataError, SpamfilterError, StorageError, TemporaryError

# What computing with text, NULL or a negative count in place of a stored number raises. So do
# many faults that are not the file's, which is therefore verified before it is blamed.
BAD_VALUE_ERRORS = (TypeError, ValueError, ArithmeticError)
BAD_VALUES = "it holds impossible values"
REFUSED = "permission denied, or read-only; check the file and its folder"

_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
_FEW_BLOCKS = 16


class DamagedError(DataError):
    """The file is one of ours, but its contents are broken."""


def damaged(path: str, detail: object) -> DamagedError:
    return DamagedError(
        f"the model {path} is damaged ({detail}); restore a backup,"
        " or rebuild it with `spamfilter train --fresh`"
    )


def not_a_database(path: str) -> DataError:
    return DataError(
        f"{path} is damaged or is not a model (not an SQLite database);"
        " move it aside, then restore a backup or train again"
    )


def foreign(path: str) -> DataError:
    return DataError(f"{path} is another program's SQLite file, not a model; choose another --db")


def too_new(path: str, found_format: int, own_format: int) -> DataError:
    return DataError(
        f"the model {path} has the newer format {found_format}, and this release reads format"
        f" {own_format}; upgrade spamfilter"
    )


def locked(path: str) -> TemporaryError:
    return TemporaryError(f"the model {path} is locked by another program; try again later")


def is_busy(error: BaseException) -> bool:
    return isinstance(error, BlockingIOError) or _code(error) in _BUSY


def explained(error: BaseException, path: str) -> SpamfilterError:
    """Turn an error from SQLite or the operating system into one that names the cause."""
    if isinstance(error, SpamfilterError):
        return error
    if is_busy(error):
        return locked(path)
    if isinstance(error, OSError):
        return StorageError(f"cannot use {error.filename or path}: {error.strerror}")
    code = _code(error)
    if code == sqlite3.SQLITE_NOTADB:
        return not_a_database(path)
    if code in _DAMAGE:
        return damaged(path, error)
    return StorageError(f"cannot use {path}: {_storage_cause(code, path) or error}")


def _code(error: BaseException) -> int:
    """Python raises some errors itself, with no code, as for stored text that is not UTF-8."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def _storage_cause(code: int, path: str) -> str | None:
    """SQLite says only "disk I/O error" or "unable to open"."""
    import resource

    folder = os.path.dirname(os.path.realpath(path))
    size_limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    refused = code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
    if code == sqlite3.SQLITE_FULL or (os.access(folder, os.W_OK) and _is_full(folder)):
        return "the disk is full; free some space and run the command again"
    if refused:
        return REFUSED
    if code == sqlite3.SQLITE_IOERR and size_limit != resource.RLIM_INFINITY:
        return f"it would pass the file size limit of {size_limit} bytes (see `ulimit -f`)"
    return None


def _is_full(folder: str) -> bool:
    disk = os.statvfs(folder)
    return disk.f_bavail < _FEW_BLOCKS or (disk.f_files > 0 and disk.f_favail == 0)
