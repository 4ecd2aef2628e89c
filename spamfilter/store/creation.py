"""Create a file that only its owner may read."""

import os
import threading

from spamfilter.store.connection import file_status

_PRIVATE = 0o600
# Closing a file drops all of the process's locks on it, also those that another thread just took.
_creating = threading.Lock()


def create_private(path: str) -> None:
    """Leave a file with content alone. SQLite gives its side files the same mode."""
    with _creating:
        status = file_status(path)
        if status is None:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, _PRIVATE))
    if status is None or not status.st_size:
        os.chmod(path, _PRIVATE)
