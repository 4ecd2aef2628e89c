"""Open a model file, and check that it is one."""

import os
import sqlite3
import stat

from spamfilter.errors import StorageError
from spamfilter.store import faults

APPLICATION_ID = int.from_bytes(b"spmf")
FORMAT = 2
MEMORY = ":memory:"


def file_status(path: str) -> os.stat_result | None:
    """None if there is no file. Raises for those that SQLite would mistake for an empty one."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "not a plain file"
        raise StorageError(f"cannot use {path}: it is {kind}; name a model file")
    if status.st_size == 1:
        raise faults.not_a_database(path)
    return status


def connect(path: str, options: str, timeout: float) -> sqlite3.Connection:
    """Transactions are explicit on the connection that this gives."""
    quoted = os.fsencode(path).replace(b"%", b"%25").replace(b"?", b"%3f").replace(b"#", b"%23")
    uri = MEMORY if path == MEMORY else f"file://{os.fsdecode(quoted)}?{options}"
    return sqlite3.connect(
        uri, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True
    )


def stored_format(connection: sqlite3.Connection, path: str) -> int:
    """0 for an empty file, which may become a model. Raises unless it is that or one of ours."""
    owner, version, pages = connection.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count"
    ).fetchone()
    if owner == 0 and version == 0 and pages <= 1:
        return 0
    if owner != APPLICATION_ID:
        raise faults.foreign(path)
    if version > FORMAT:
        raise faults.too_new(path, version, FORMAT)
    if version < 1:
        raise faults.damaged(path, f"it claims the format {version}")
    return int(version)
