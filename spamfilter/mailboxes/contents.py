"""The messages in one file or stream, which may be compressed and may be an mbox."""

import io
import os
import time
from functools import partial
from typing import IO, NamedTuple, cast

from spamfilter.mailboxes import mbox, recognition
from spamfilter.mailboxes.compression import compression_of, decompress
from spamfilter.mailboxes.recognition import HEAD_SIZE
from spamfilter.mailboxes.sources import Holder, Source, fingerprint, whole_file
from spamfilter.mailboxes.spool import Span, hold, spool


class Contents(NamedTuple):
    sources: list[Source]
    is_mbox: bool
    gmail_labels: dict[int, bytes]  # by position in `sources`
    ignored: int = 0


def plain_head(file: IO[bytes]) -> bytes:
    """The first bytes of a regular file, decompressed."""
    head = os.pread(file.fileno(), HEAD_SIZE, 0)
    compression = compression_of(head)
    return next(decompress(file, compression, HEAD_SIZE), b"") if compression else head


def of_file(path: str, file: IO[bytes], head: bytes) -> Contents:
    """The contents of an open regular file whose `plain_head` is `head`."""
    status = os.fstat(file.fileno())
    start = mbox.first_separator(head)
    if start is None:
        return Contents([] if _is_blank(head) else [whole_file(path, status)], False, {})
    compression = compression_of(os.pread(file.fileno(), HEAD_SIZE, 0))
    if compression is None:
        return _of_mbox(path, Span(file.fileno(), 0, status.st_size), start, path, status)
    file.seek(0)
    span = spool(decompress(file, compression))
    return _of_mbox(path, span, start, span.store, status)


def of_entry(entry: os.DirEntry[str], takes_bare_text: bool) -> Contents | None:
    """The contents of a file met in a folder; None if it is not mail."""
    if recognition.is_leftover(entry.name) or not entry.is_file():
        return None
    with open(entry, "rb", buffering=0) as file:
        head = plain_head(file)
        is_mail = (
            recognition.has_mail_headers(head)
            or mbox.first_separator(head) is not None
            or (takes_bare_text and recognition.could_be_bare_text(entry.name, head))
        )
        return of_file(entry.path, file, head) if is_mail else None


def of_stream(name: str, stream: IO[bytes]) -> Contents:
    buffered = io.BufferedReader(cast(io.RawIOBase, stream))
    compression = compression_of(buffered.peek())
    chunks = iter(partial(buffered.read, mbox.CHUNK), b"")
    try:
        span = hold(decompress(buffered, compression) if compression else chunks)
    finally:
        buffered.detach()  # or it would close standard input
    head = span.read(span.start, HEAD_SIZE)
    start = mbox.first_separator(head)
    if start is not None:
        return _of_mbox(name, span, start, span.store, None)
    source = Source(name, 0, time.time(), span.store, span.start, span.end - span.start)
    return Contents([] if _is_blank(head) else [source], False, {})


def _is_blank(head: bytes) -> bool:
    return len(head) < HEAD_SIZE and not head.strip()


def _of_mbox(
    name: str, span: Span, start: int, holder: Holder, status: os.stat_result | None
) -> Contents:
    sources: list[Source] = []
    gmail_labels = {}
    ignored = 0
    mtime = status.st_mtime if status else time.time()
    for number, entry in enumerate(mbox.split(span._replace(start=span.start + start)), 1):
        offset, length, checksum, quoted, deleted, labels = entry
        if deleted:
            ignored += 1
            continue
        if labels is not None:
            gmail_labels[len(sources)] = labels
        mark = fingerprint(status, offset - span.start) if status else 0
        numbered = f"{name}:{number}"
        sources.append(Source(numbered, mark, mtime, holder, offset, length, checksum, quoted))
    if len(sources) == 1 and not ignored:
        sources = [sources[0]._replace(name=name)]
    return Contents(sources, True, gmail_labels, ignored)
