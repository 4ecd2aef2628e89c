"""Walk a message's MIME parts, within limits, without copying what is not text."""

from __future__ import annotations

from spamfilter.mail import charsets, headers, transfer

MAX_PARTS = 200
MAX_DEPTH = 20
MAX_TEXT_BYTES = 1024 * 1024


class Part:
    """One node of the MIME tree. Its content is `data[start:end]`."""

    def __init__(self, named: dict[str, str], data: bytes, start: int, end: int) -> None:
        self.content_type = named.get("content-type", "")
        self.disposition = named.get("content-disposition", "")
        self.encoding = named.get("content-transfer-encoding", "").lower()
        kind = self.content_type.partition(";")[0].lower().split(None, 1)
        self.kind = kind[0] if kind and "/" in kind[0] else "text/plain"
        self.charset = headers.parameter(self.content_type, "charset")
        self.data, self.start, self.end = data, start, end
        self.children: list[Part] = []

    @property
    def filename(self) -> str:
        name = headers.parameter(self.disposition, "filename")
        return headers.decode_words(name or headers.parameter(self.content_type, "name"))

    @property
    def is_text(self) -> bool:
        """A container in which no part was found is shown as text, too."""
        return not self.children and self.kind.startswith(("text/", "multipart/", "message/"))

    def content(self) -> bytes:
        end = self.end
        if end - self.start > MAX_TEXT_BYTES:
            end = self.start + MAX_TEXT_BYTES
            # Cut between words where there are any, so as not to split a character.
            end = max(self.data.rfind(b" ", end - 1000, end), end - 1000)
        return transfer.decode(self.data[self.start : end], self.encoding)

    def text(self) -> str:
        return charsets.decode(self.content(), self.charset)


def parse(root: Part) -> list[Part]:
    """Fill in the tree below `root`, and return all its nodes, level by level."""
    parts = [root]
    depths = [0]
    for part, depth in zip(parts, depths, strict=True):  # Both grow as the loop goes.
        if depth < MAX_DEPTH and len(parts) < MAX_PARTS:
            part.children = _children(part, MAX_PARTS - len(parts))
            parts += part.children
            depths += [depth + 1] * len(part.children)
    return parts


def _children(part: Part, room: int) -> list[Part]:
    if part.kind.startswith("multipart/"):
        return [_read(part.data, start, end) for start, end in _spans(part, room)]
    if part.kind not in ("message/rfc822", "message/global"):
        return []
    if "base64" in part.encoding or "quoted" in part.encoding:
        data = part.content().replace(b"\r\n", b"\n")
        return [_read(data, 0, len(data))]
    return [_read(part.data, part.start, part.end)]


def _read(data: bytes, start: int, end: int) -> Part:
    header_end = headers.block_end(data, start, end)
    fields = headers.split_fields(data[start:header_end])
    named = {name.lower(): value for name, value in reversed(fields)}
    return Part(named, data, body_start(data, header_end, end), end)


def body_start(data: bytes, header_end: int, end: int) -> int:
    return header_end + data.startswith(b"\n", header_end, end)


def _spans(part: Part, room: int) -> list[tuple[int, int]]:
    """Where the children of a multipart lie. The last needs no closing boundary."""
    data, end = part.data, part.end
    boundary = headers.parameter(part.content_type, "boundary").strip()
    delimiter = b"\n--" + (boundary.encode(errors="ignore") or _first_boundary(part))
    spans: list[tuple[int, int]] = []
    opened = None
    position = max(part.start - 1, 0)
    # Lines that only begin like the delimiter use up the attempts too.
    for _ in range(2 * MAX_PARTS):
        found = data.find(delimiter, position, end)
        if found < 0:
            break
        line_end = data.find(b"\n", found + len(delimiter), end)
        position = end if line_end < 0 else line_end
        rest = data[found + len(delimiter) : min(position, found + len(delimiter) + 80)].strip()
        if rest and not rest.startswith(b"--"):
            continue
        if opened is not None:
            spans.append((opened, max(opened, found)))
        opened = min(position + 1, end)
        if rest or len(spans) == room:
            return spans
    return spans if opened is None else [*spans, (opened, end)]


def _first_boundary(part: Part) -> bytes:
    """For a multipart that names no boundary: its first line that looks like one."""
    opening = b"\n" + part.data[part.start : min(part.end, part.start + 2000)]
    return opening.partition(b"\n--")[2].partition(b"\n")[0].strip()
