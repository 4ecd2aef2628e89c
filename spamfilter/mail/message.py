"""A whole message, read into what its features come from."""

import re
from operator import itemgetter

from spamfilter.mail import mime
from spamfilter.mail.envelope import Envelope

# Once this much text is in hand, later parts add nothing to the features.
_ENOUGH_CHARACTERS = 20_000
MAX_TEXT_PARTS = 10
_INVISIBLE = "[\\xad\\u034f\\u180e\\u200b-\\u200f\\u202a-\\u202e\\u2060-\\u2069\\ufe0f\\ufeff]+"


class Message:
    """Header fields, MIME parts, the text that a client would show, and the HTML behind it."""

    def __init__(self, envelope: Envelope) -> None:
        self.fields = envelope.fields
        self.keys = envelope.keys
        keyed = list(zip(self.keys, map(itemgetter(1), self.fields), strict=True))
        self.first = dict(reversed(keyed))
        self.received = [value for key, value in keyed if key == "received"]
        self.size = envelope.body_end - envelope.body_start
        root = mime.Part(self.first, envelope.data, envelope.body_start, envelope.body_end)
        self.parts = mime.parse(root)
        self.html = ""
        self.hidden_text = ""
        self._text_parts_left = MAX_TEXT_PARTS
        self.text = _without_invisible(self._read(root))
        self.subject = _without_invisible(envelope.subject)

    def _read(self, part: mime.Part) -> str:
        if part.is_text:
            return self._read_text(part)
        if part.kind == "multipart/alternative":
            # Clients show the last form that they can; spam puts decoy prose in the others.
            forms = reversed(sorted(part.children, key=_is_for_reading))  # noqa: C413
            return next((text for form in forms if (text := self._read(form)).strip()), "")
        text = ""
        for child in part.children:
            if len(text) < _ENOUGH_CHARACTERS:
                text += f"{self._read(child)}\n"
        return text

    def _read_text(self, part: mime.Part) -> str:
        if not self._text_parts_left or part.start == part.end:
            return ""
        self._text_parts_left -= 1
        text = part.text()
        if not _is_html(part, text):
            return text
        from spamfilter.mail import html  # Plain mail is spared the HTML parser's start-up.

        self.html += text
        visible, hidden = html.read(text)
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
