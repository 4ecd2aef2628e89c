"""A whole message, read into what its features come from."""

from __future__ import annotations

import re
from operator import itemgetter

from spamfilter.mail import mime
from spamfilter.mail.raw import RawMessage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.mail.html import HtmlReader

# Once this much text is in hand, later parts add nothing to the features.
_ENOUGH_CHARACTERS = 20_000
_ENOUGH_WORDS = 50
MAX_TEXT_BYTES = 2 * mime.MAX_PART_BYTES
# Joiners, direction marks, fillers, variation selectors, tags, and lines under or through letters.
_INVISIBLE = (
    r"[\xad\u0332-\u0338\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    r"\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]+"
)


class Message:
    """Header fields, MIME parts, the text that a client would show, and the HTML behind it."""

    def __init__(self, raw: RawMessage) -> None:
        self.fields = raw.fields
        self.keys = raw.keys
        keyed = list(zip(self.keys, map(itemgetter(1), self.fields), strict=True))
        self.first = dict(reversed(keyed))
        self.received = [value for key, value in keyed if key == "received"]
        self.size = raw.body_end - raw.body_start
        root = mime.Part(self.first, raw.data, raw.body_start, raw.body_end)
        self.parts = mime.parse(root)
        self.html = ""
        self.hidden_text = ""
        self._text_room = MAX_TEXT_BYTES
        self._html_reader: HtmlReader | None = None
        self.text = self._read(root)
        self.subject = _without_invisible(raw.subject)

    def _read(self, part: mime.Part) -> str:
        if part.is_text:
            return self._read_text(part)
        if part.kind == "multipart/alternative":
            # Clients show the last form that they can; spam puts decoy prose in the others.
            forms = reversed(sorted(part.children, key=_is_for_reading))  # noqa: C413
            return next((text for form in forms if (text := self._read(form)).strip()), "")
        text, words = "", 0
        for child in part.children:
            if len(text) < _ENOUGH_CHARACTERS or words < _ENOUGH_WORDS:
                more = self._read(child)
                words += len(more.split(None, _ENOUGH_WORDS))
                text += f"{more}\n"
        return text

    def _read_text(self, part: mime.Part) -> str:
        if self._text_room <= 0 or part.start == part.end:
            return ""
        self._text_room -= min(part.end - part.start, mime.MAX_PART_BYTES)
        text = part.text()
        if _is_html(part, text):
            visible = self._read_html(text)
            # Where HTML was only our guess, a client would at least show the source.
            text = visible if part.content_type or visible.strip() else text
        return _without_invisible(text)

    def _read_html(self, source: str) -> str:
        from spamfilter.mail.html import HtmlReader  # Plain mail is spared the parser's start-up.

        self._html_reader = self._html_reader or HtmlReader()
        self.html += source
        visible, hidden = self._html_reader.read(source)
        self.hidden_text += hidden
        return visible


def _is_for_reading(form: mime.Part) -> bool:
    return bool(form.children) or form.kind in ("text/html", "text/plain")


def _is_html(part: mime.Part, text: str) -> bool:
    if part.kind == "text/plain" and part.content_type:
        return False
    opening = text[:1000].lower()
    return part.kind == "text/html" or "<html" in opening or "<body" in opening


def _without_invisible(text: str) -> str:
    return text if text.isascii() else re.sub(_INVISIBLE, "", text)
