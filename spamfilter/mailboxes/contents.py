"""The messages in one file or stream, which may be compressed and may be an mbox."""

import io
import os
import re
import time
import zlib
from functools import cache, partial
from typing import IO, NamedTuple, cast

from spamfilter.mailboxes import mbox, recognition
from spamfilter.mailboxes.compression import compression_of, decompress
from spamfilter.mailboxes.files import message_file
from spamfilter.mailboxes.maildir import is_discarded
from spamfilter.mailboxes.recognition import HEAD_SIZE
from spamfilter.mailboxes.roles import LABELS, ORDINARY, Labeller, Place
from spamfilter.mailboxes.sources import Folder, Source, key_of
from spamfilter.mailboxes.spool import Span, hold, spool

_MESSAGE_NAME = r"(?i)\d|\.(eml|txt|msg)\b"
_MBOX_NAME = r"(?i)\.mbo?x\b"
Holder = str | int | bytes


class Slice(Source):
    __slots__ = ("checksum", "holder", "length", "offset", "quoted")
    holder: Holder
    offset: int
    length: int
    checksum: int | None
    quoted: bool

    def read(self) -> bytes:
        if isinstance(self.holder, str):
            with open(self.holder, "rb", buffering=0) as file:
                message = os.pread(file.fileno(), self.length, self.offset)
        else:
            span = Span(self.holder, self.offset, self.offset + self.length)
            message = span.read(self.offset, self.length)
        if self.checksum is not None and zlib.crc32(message) != self.checksum:
            raise OSError("the mbox was rewritten meanwhile; run again")
        return mbox.unquote(message) if self.quoted else message

    def time(self) -> float:
        return os.stat(self.holder).st_mtime if isinstance(self.holder, str) else time.time()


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
        folder_key = os.path.realpath(os.path.dirname(path))
        return Contents(
            [] if _is_blank(head) else [message_file(path, status, folder_key)], False, {}
        )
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
    source = Slice(name)
    source.holder, source.offset, source.length = span.store, span.start, span.end - span.start
    source.checksum, source.quoted = None, False
    return Contents([] if _is_blank(head) else [source], False, {})


def _is_blank(head: bytes) -> bool:
    return len(head) < HEAD_SIZE and not head.strip()


def _of_mbox(
    name: str, span: Span, start: int, holder: Holder, status: os.stat_result | None
) -> Contents:
    sources: list[Source] = []
    gmail_labels = {}
    ignored = 0
    folder_key, keys = os.path.realpath(name), set()
    for number, entry in enumerate(mbox.split(span._replace(start=span.start + start)), 1):
        offset, length, checksum, quoted, flags, labels = entry
        if is_discarded(flags):
            ignored += 1
            continue
        if labels is not None:
            gmail_labels[len(sources)] = labels
        key = key_of(folder_key, checksum, length, span.read(offset, 512)) if status else 0
        while key and key in keys:
            key = key_of(key)
        keys.add(key)
        source = Slice(f"{name}:{number}", key, flags)
        source.holder, source.offset, source.length = holder, offset, length
        source.checksum, source.quoted = checksum, quoted
        sources.append(source)
    if len(sources) == 1 and not ignored:
        sources[0].name = name
    return Contents(sources, True, gmail_labels, ignored)


def is_folder(path: str, contents: Contents, parent: Place, labeller: Labeller) -> bool:
    """A saved message often starts with a `From ` line, so an mbox of one needs more proof."""
    if not contents.is_mbox:
        return False
    name = os.path.basename(path)
    if len(contents.sources) != 1 or contents.ignored or re.search(_MBOX_NAME, name):
        return True
    if parent.role != "unknown" and os.path.exists(f"{path}.msf"):
        return True
    if re.search(_MESSAGE_NAME, name):
        return False
    return parent.role in ORDINARY or labeller.role_of(name) != "unknown"


def mbox_folders(
    name: str, key: str, contents: Contents, role: str, labeller: Labeller
) -> list[Folder]:
    """A folder for each role that the messages' labels give."""
    whole = Folder(name, LABELS[role], contents.sources, contents.ignored, role, key, bool(key))
    # A sender can write X-Gmail-Labels too, so it never takes mail out of junk or trash.
    if not contents.gmail_labels or whole.label in ("spam", "skip"):
        return [whole]
    role_by_gmail = cache(labeller.role_by_gmail)
    by_role: dict[str, list[Source]] = {role: []}
    for position, source in enumerate(contents.sources):
        header = contents.gmail_labels.get(position)
        by_role.setdefault(role if header is None else role_by_gmail(header), []).append(source)
    return [whole._replace(sources=by_role.pop(role))] + [
        Folder(
            f"{name} [Gmail {own}]", LABELS[own], found, 0, own, key and f"{key}#{own}", bool(key)
        )
        for own, found in sorted(by_role.items())
    ]
