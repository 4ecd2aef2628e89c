"""Show text that came from a mail or a file name."""

import re


def printable(text: str) -> str:
    """One line that cannot carry terminal escapes or reorder what is around it."""
    if text.isprintable():
        return text
    # Outside a UTF-8 locale, Python gives the bytes of a file name as surrogates.
    text = re.sub(
        "[\udc80-\udcff]+",
        lambda run: run[0].encode(errors="surrogateescape").decode(errors="surrogateescape"),
        text,
    )
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
