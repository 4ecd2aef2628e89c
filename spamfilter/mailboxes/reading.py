"""From a source to the bytes of its message."""

import io
import os
import zlib

from spamfilter.errors import InputError
from spamfilter.mailboxes import maildir, mbox
from spamfilter.mailboxes.compression import compression_of, decompress
from spamfilter.mailboxes.sources import Holder, Source, cannot_read
from spamfilter.mailboxes.spool import Span

MAX_DECOMPRESSED = 128 << 20
_FIRST_READ = 1 << 16


class Vanished(InputError):
    """The message was deleted or moved away after the scan."""


def read(source: Source) -> bytes:
    """The message, without compression or mbox framing."""
    try:
        if source.holder is None:
            return _decompressed(_read_file_wherever_renamed(source.name))
        message = _read_slice(source.holder, source.offset, source.length)
    except FileNotFoundError as error:
        raise Vanished(f"{source.name} is gone") from error
    except OSError as error:
        raise InputError(cannot_read(source.name, error)) from error
    # The content decides, not the time stamp, so mail delivered meanwhile does no harm.
    if source.checksum is not None and zlib.crc32(message) != source.checksum:
        raise InputError(f"cannot read {source.name}: the mbox was rewritten meanwhile; run again")
    return mbox.unquote(message) if source.quoted else message


def _read_slice(holder: Holder, offset: int, length: int) -> bytes:
    if not isinstance(holder, str):
        return Span(holder, offset, offset + length).read(offset, length)
    descriptor = os.open(holder, os.O_RDONLY)
    try:
        return os.pread(descriptor, length, offset)
    finally:
        os.close(descriptor)


def _read_file_wherever_renamed(path: str) -> bytes:
    try:
        return _read_file(path)
    except FileNotFoundError:
        renamed = maildir.find_renamed(path)
        if renamed is None:
            raise
        return _read_file(renamed)


def _read_file(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        content = os.read(descriptor, _FIRST_READ)
        while more := os.read(descriptor, max(len(content), _FIRST_READ)):
            content += more
        return content
    finally:
        os.close(descriptor)


def _decompressed(content: bytes) -> bytes:
    compression = compression_of(content)
    if compression is None:
        return content
    plain = io.BytesIO()
    for chunk in decompress(io.BytesIO(content), compression):
        plain.write(chunk)
        if plain.tell() > MAX_DECOMPRESSED:
            raise OSError(f"it decompresses to more than {MAX_DECOMPRESSED >> 20} MiB")
    return plain.getvalue()
