"""Show text that came from a mail or a file name."""


def printable(text: str) -> str:
    """One line that cannot carry terminal escapes or reorder what is around it."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
