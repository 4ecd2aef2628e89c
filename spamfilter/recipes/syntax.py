"""Marks the parts of a recipe, and refuses text that a program's syntax cannot carry."""

import re
import unicodedata

from spamfilter.errors import UsageError


def parts(texts: dict[str, str]) -> str:
    """Put each text under a line that says where it goes, which is a comment in every syntax."""
    return "\n".join(f"# ==> {place} <==\n{text}" for place, text in texts.items())


def require_text(*paths: str) -> None:
    """Refuse a path that cannot be written on one line of UTF-8."""
    for path in paths:
        if any(unicodedata.category(char) in ("Cc", "Cs") for char in path):
            raise _refusal("a recipe", "a control character or bytes that are not UTF-8", path)


def forbid(characters: str, text: str, reader: str) -> None:
    """Refuse text that holds any of the characters."""
    for char in characters:
        if char in text:
            raise _refusal(reader, f"the character {char}", text)


def require_plain(path: str, reader: str) -> None:
    """Refuse spaces and punctuation, for a setting that has no way to quote them."""
    forbid("".join(re.findall(r"[^\w/.+ -]", path)), path, reader)
    if " " in path:
        raise _refusal(reader, "a space", path)


def require_short(line: str, limit: int, reader: str) -> None:
    """Refuse a line that the program would cut off."""
    if (length := len(line.encode())) > limit:
        raise UsageError(
            f"{reader} reads commands of up to {limit} bytes, and these paths make one of {length};"
            " use shorter paths, or symbolic links"
        )


def _refusal(reader: str, what: str, text: str) -> UsageError:
    return UsageError(f"{reader} cannot carry {what} in {text}; use a path or a link without it")
