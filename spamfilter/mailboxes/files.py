"""Messages that have a file to themselves."""

import io
import os
import re

from spamfilter.mailboxes.compression import compression_of, decompress
from spamfilter.mailboxes.sources import Source, key_of

MAX_DECOMPRESSED = 128 << 20
_NUMBER = re.compile("([0-9]+)")


class MessageFile(Source):
    """A message that is the whole of the file `name`."""

    __slots__ = ()

    def read(self) -> bytes:
        return read_file(self.name)

    def time(self) -> float:
        try:
            return os.stat(self.name).st_mtime
        except OSError:
            return super().time()


def message_file(path: str, status: os.stat_result, folder_key: str) -> Source:
    """Make the source of a file that, unlike one in a Maildir, may be edited in place."""
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return MessageFile(path, key_of(folder_key, *version))


def read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        content = file.read()
    compression = compression_of(content)
    if compression is None:
        return content
    plain = io.BytesIO()
    for chunk in decompress(io.BytesIO(content), compression):
        plain.write(chunk)
        if plain.tell() > MAX_DECOMPRESSED:
            raise OSError(f"it decompresses to more than {MAX_DECOMPRESSED >> 20} MiB")
    return plain.getvalue()


def natural_order(entry: os.DirEntry[str]) -> list[str | int]:
    """A sort key that puts 9 before 10."""
    pieces = _NUMBER.split(entry.name)
    pieces[1::2] = map(int, pieces[1::2])
    pieces += (-1, entry.name)  # so that 01 and 1 do not tie
    return pieces
