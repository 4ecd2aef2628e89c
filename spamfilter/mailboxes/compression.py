"""Compressed mail, recognised by content because Dovecot keeps a file's name."""

import re
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from typing import IO

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<lz4>Dovecot-LZ4|\x04\x22\x4d\x18)"
)


def compression_of(head: bytes) -> str | None:
    match = _MAGIC.match(head)
    return match.lastgroup if match else None


def decompress(stream: IO[bytes], compression: str, chunk_size: int = 1 << 20) -> Iterator[bytes]:
    """The plain content in chunks. Damage of any kind raises OSError."""
    plain: BufferedIOBase
    damage: type[Exception] = zlib.error
    if compression == "gzip":
        import gzip

        plain = gzip.GzipFile(fileobj=stream, mode="rb")
    elif compression == "bzip2":
        import bz2

        plain = bz2.BZ2File(stream)
    elif compression == "xz":
        import lzma

        plain, damage = lzma.LZMAFile(stream), lzma.LZMAError  # noqa: SIM115
    else:
        raise OSError(f"{compression} compression is not supported; decompress it first")
    try:
        with plain:
            while chunk := plain.read(chunk_size):
                yield chunk
    except (EOFError, damage) as error:
        raise OSError(f"damaged {compression} data ({error})") from error
