"""Open a model file, check that it is one, and name the cause when SQLite fails."""

import os
import sqlite3

from spamfilter.errors import DataError, SpamfilterError, StorageError, TemporaryError

APPLICATION_ID = int.from_bytes(b"spmf")
FORMAT = 1
MEMORY = ":memory:"


class DamagedError(DataError):
    def __init__(self, path: str, detail: object) -> None:
        super().__init__(
            f"the model {path} is damaged ({detail}); restore a backup,"
            " or rebuild it with `spamfilter train --fresh`"
        )


def connect(path: str, options: str, timeout: float) -> sqlite3.Connection:
    """Transactions are explicit on the connection that this gives."""
    quoted = os.fsencode(path).replace(b"%", b"%25").replace(b"?", b"%3f").replace(b"#", b"%23")
    uri = MEMORY if path == MEMORY else f"file://{os.fsdecode(quoted)}?{options}"
    return sqlite3.connect(uri, timeout, isolation_level=None, check_same_thread=False, uri=True)


def stored_format(connection: sqlite3.Connection, path: str) -> int:
    """0 for an empty file, which may become a model. Raises unless it is that or one of ours."""
    owner, version, pages = connection.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count"
    ).fetchone()
    if owner == 0 and version == 0 and pages <= 1:
        return 0
    if owner != APPLICATION_ID:
        raise DataError(
            f"{path} is another program's SQLite file, not a model; choose another --db"
        )
    if version > FORMAT:
        raise DataError(
            f"the model {path} has the newer format {version}, and this release reads format"
            f" {FORMAT}; upgrade spamfilter"
        )
    return int(version)


def explained(error: sqlite3.Error | OSError, path: str) -> SpamfilterError:
    if isinstance(error, OSError):
        return StorageError(f"cannot use {error.filename or path}: {error.strerror}")
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        return TemporaryError(f"the model {path} is locked by another program; try again later")
    if code == sqlite3.SQLITE_NOTADB:
        return DataError(
            f"{path} is damaged or is not a model (not an SQLite database);"
            " move it aside, then restore a backup or train again"
        )
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
        return DamagedError(path, error)
    return StorageError(f"cannot use {path}: {_storage_cause(code, path) or error}")


def _storage_cause(code: int, path: str) -> str | None:
    """SQLite says only "disk I/O error" or "unable to open"."""
    import resource

    folder = os.path.dirname(path)
    size_limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    if os.path.isdir(path):
        return "it is a folder; name a file in it"
    if os.path.isdir(folder) and os.statvfs(folder).f_bavail < 16:
        return "the disk is full; free some space and run the command again"
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL) and size_limit != resource.RLIM_INFINITY:
        return f"it would pass the file size limit of {size_limit} bytes (see `ulimit -f`)"
    if code == sqlite3.SQLITE_FULL:
        return "the disk is full; free some space and run the command again"
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return "permission denied, or read-only; check the file and its folder"
    return None
