"""Generated mail, in which each message has words of its class and words of its own."""

import random

from tests.support import mail

_WORDS = {
    "ham": "agenda budget meeting minutes review draft lunch project patch release notes Friday",
    "spam": "winner prize casino pills bonus cheap offer unclaimed lottery bitcoin urgent free",
}


def message(label, number, unique_words=3):
    chance = random.Random(f"{label}{number}")
    words = chance.choices(_WORDS[label].split(), k=12)
    own = ["".join(chance.choices("bcdfghklmnprstvz", k=8)) for _ in range(unique_words)]
    return mail(" ".join(words + own), " ".join(words[:2]), f"Message-ID: <{number}@example.org>\n")


def fill(folder, label, numbers, **options):
    """Put messages into a Maildir folder, and give their paths."""
    for part in ("cur", "new", "tmp"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    paths = [folder / "cur" / f"{number}.{label}:2,S" for number in numbers]
    for number, path in zip(numbers, paths, strict=True):
        path.write_bytes(message(label, number, **options))
    return paths


def maildir(root, each, first=0, **options):
    """An inbox and a Junk folder, with so many messages in each."""
    fill(root, "ham", range(first, first + each), **options)
    fill(root / ".Junk", "spam", range(first, first + each), **options)
    return root
