"""Maildir: messages in cur/ and new/, with their flags in their names."""

import os
import re
import stat
from functools import lru_cache

from spamfilter.mailboxes.sources import Folder, Source, cannot_read, natural_order, whole_file

# new/ comes first, so that a message which moves on to cur/ during a listing is still seen.
MESSAGE_FOLDERS = ("new", "cur")
OWN_FOLDERS = (*MESSAGE_FOLDERS, "tmp")

# Where a file system forbids the colon, programs use one of the other two marks.
_FLAGS = re.compile("[:;!]2,([A-Za-z]*)")
_KEYWORD_LINE = re.compile(rb"^(\d\d?) \$?(junk|notjunk|nonjunk)\s*$", re.MULTILINE)
_KEYWORD_OF_LABEL = {"spam": "$Junk", "ham": "$NotJunk"}


def is_maildir(path: str) -> bool:
    """Archives drop empty folders, and Thunderbird makes no new/, so not all three are needed."""
    if os.path.isdir(f"{path}/cur"):
        return True
    is_subfolder = os.path.basename(path).startswith(".")
    return os.path.isdir(f"{path}/new") and (is_subfolder or os.path.isdir(f"{path}/tmp"))


def owner(directory: str) -> str | None:
    """The Maildir whose cur/ or new/ this absolute path is."""
    parent, name = os.path.split(directory)
    return parent if name in MESSAGE_FOLDERS and is_maildir(parent) else None


def keyword_labels(maildir: str, problems: list[str]) -> dict[str, str]:
    """The flag letters that stand for junk or not junk in this folder, with their labels."""
    path = os.path.join(maildir, "dovecot-keywords")
    try:
        with open(path, "rb") as file:
            lines = _KEYWORD_LINE.findall(file.read().lower())
    except FileNotFoundError:
        return {}
    except OSError as error:
        problems.append(cannot_read(path, error))
        return {}
    return {
        chr(ord("a") + int(number)): "spam" if keyword == b"junk" else "ham"
        for number, keyword in lines
    }


def flags_of(name: str) -> str:
    match = _FLAGS.search(name)
    return match[1] if match else ""


def label_by_keyword(flags: str, keywords: dict[str, str], folder_label: str) -> str:
    labels = {label for letter, label in keywords.items() if letter in flags}
    return labels.pop() if len(labels) == 1 and folder_label != "skip" else folder_label


def folders(
    name: str, directories: list[str], label: str, keywords: dict[str, str], problems: list[str]
) -> list[Folder]:
    """The messages of cur/, new/ or both: a folder for each label that they carry."""
    entries = [entry for directory in directories for entry in _entries(directory, problems)]
    by_label: dict[str, list[Source]] = {label: []}
    ignored = 0
    for entry in sorted(entries, key=natural_order):
        flags = flags_of(entry.name)
        if "T" in flags or "D" in flags:
            ignored += 1
        elif source := _source(entry.path, problems):
            own_label = label_by_keyword(flags, keywords, label) if keywords else label
            by_label.setdefault(own_label, []).append(source)
    return [Folder(name, label, by_label.pop(label), ignored)] + [
        Folder(f"{name} [{_KEYWORD_OF_LABEL[own_label]}]", own_label, sources)
        for own_label, sources in sorted(by_label.items())
    ]


def _entries(directory: str, problems: list[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return [entry for entry in entries if entry.name[0] != "."]
    except FileNotFoundError:
        return []
    except OSError as error:
        problems.append(cannot_read(directory, error))
        return []


def _source(path: str, problems: list[str]) -> Source | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return Source(path, 0, 0.0)  # perhaps only renamed, which `read` finds out
    except OSError as error:
        problems.append(cannot_read(path, error))
        return None
    return whole_file(path, status) if stat.S_ISREG(status.st_mode) and status.st_size else None


def find_renamed(path: str) -> str | None:
    """Where a message lies now that its flags have changed or it has left new/."""
    directory, name = os.path.split(os.path.abspath(path))
    maildir = owner(directory)
    if maildir is None:
        return None
    directories = filter(os.path.isdir, (f"{maildir}/{part}" for part in MESSAGE_FOLDERS))
    versions = tuple((directory, os.stat(directory).st_mtime_ns) for directory in directories)
    found = _paths_by_unique_name(versions).get(_unique_name(name))
    if found and not os.path.exists(found):  # renamed again within one tick of the clock
        _paths_by_unique_name.cache_clear()
        return _paths_by_unique_name(versions).get(_unique_name(name))
    return found


@lru_cache(maxsize=4)
def _paths_by_unique_name(versions: tuple[tuple[str, int], ...]) -> dict[str, str]:
    """Cached, or "mark all as read" during a run would cost a listing for each message."""
    return {
        _unique_name(name): os.path.join(directory, name)
        for directory, _ in versions
        for name in os.listdir(directory)
    }


def _unique_name(name: str) -> str:
    return _FLAGS.split(name, maxsplit=1)[0]
