"""Keep HTML within what the parser builds quickly: its worst cases are all quadratic."""

import re

MAX_TAGS = 3000
MAX_ATTRIBUTES = 50
# Below these no markup can do harm, so most mail is not searched for it.
_HARMLESS_LENGTH = 30_000
_HARMLESS_TAGS_TIMES_LENGTH = 1_000_000
_MAX_ROOT_TAGS = 10

# Left for `re` to compile on first use.
_FORMATTING = r"(?=(?:[abius]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>])"
_ATTRIBUTE = r"""[\s/]*+[^\s/<=>]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|(?!["'])[^\s<>]*+))?"""
_CROWDED_TAG = rf"(?a)<(?=[A-Za-z])(?![^\s/<>]++(?>{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}[\s/]*+>)"
_ROOT_TAG = r"(?ai)<(?=body|html)"
_ANY_MARKUP = (
    r"(?ais)<(?:!--.*?(?:-->|\Z)|(style|script|title)\b.*?(?:</\1[^>]*+>?|\Z)|[a-z/!?][^>]*+>?)"
)
_IGNORED = "<?"  # The parser skips from here to the next `>`.
RENAMED = "x-"


class Allowance:
    """What the HTML parts of one message may cost between them."""

    def __init__(self) -> None:
        self._tags = 0
        self._length = 0

    def split(self, source: str) -> tuple[str, str]:
        """The opening, made safe to parse, and the rest, for which there is no allowance."""
        tags, room, rest = source.count("<"), MAX_TAGS - self._tags, ""
        if tags > room:
            rest = "<" + source.split("<", room + 1)[-1]
            source, tags = source[: -len(rest)], room
        self._tags += tags
        self._length += len(source)
        if self._length > _HARMLESS_LENGTH:
            source = _without_crowded_tags(source)
        if self._tags * self._length > _HARMLESS_TAGS_TIMES_LENGTH:
            source = _with_formatting_renamed(source)
        return source, rest


def without_tags(source: str) -> str:
    return re.sub(_ANY_MARKUP, "", source).replace("<", "&lt;")


def _without_crowded_tags(source: str) -> str:
    """Each attribute is compared with all before it, and those of every `body` tag add up."""
    # A vertical tab is a space to `re`, but not to the parser.
    source = re.sub(_CROWDED_TAG, _IGNORED, source.replace("\v", " "))
    *first, rest = re.split(_ROOT_TAG, source, maxsplit=_MAX_ROOT_TAGS)
    return "<".join([*first, re.sub(_ROOT_TAG, _IGNORED, rest)]) if first else source


def _with_formatting_renamed(source: str) -> str:
    """An unclosed `b` or `font` is copied into every later paragraph; an unknown tag is not."""
    source = re.sub(f"(?ai)<{_FORMATTING}", f"<{RENAMED}", source)
    return re.sub(f"(?ai)</{_FORMATTING}", f"</{RENAMED}", source)
