"""Keeps what can be read only once: pipes and the content of compressed mboxes."""

import errno
import os
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

MAX_IN_MEMORY = 1 << 20


class Span(NamedTuple):
    """A range of bytes in an open file or in memory."""

    store: int | bytes
    start: int
    end: int

    def read(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes from an offset in the store, never past the end of the span."""
        size = max(0, min(size, self.end - offset))
        if isinstance(self.store, bytes):
            return self.store[offset : offset + size]
        return os.pread(self.store, size, offset)


def hold(chunks: Iterator[bytes]) -> Span:
    """Keep a short stream, such as one piped message, in memory, and a longer one on disk."""
    held = b""
    for chunk in chunks:
        held += chunk
        if len(held) > MAX_IN_MEMORY:
            return spool(chain([held], chunks))
    return Span(held, 0, len(held))


def spool(chunks: Iterator[bytes]) -> Span:
    descriptor = _spool_file()
    start = os.lseek(descriptor, 0, os.SEEK_END)
    try:
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(chunks)
    except OSError as error:
        os.ftruncate(descriptor, start)  # on a full disk, leave room for the next input
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(f"no room for a temporary copy ({error.strerror}); set TMPDIR") from error
        raise
    return Span(descriptor, start, os.lseek(descriptor, 0, os.SEEK_END))


@cache
def _spool_file() -> int:
    """One private, nameless file serves the whole process, and forked workers inherit it."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
