"""Turns a file or stream into folders: an mbox is one itself, a message belongs to one."""

import os
import re
from functools import cache

from spamfilter.mailboxes.contents import Contents
from spamfilter.mailboxes.labels import Labeller, Place
from spamfilter.mailboxes.sources import Folder, Source

# Left for `re` to compile on first use, since most runs never need them.
_MESSAGE_NAME = r"(?i)\d|\.(eml|txt|msg)\b"
_MBOX_NAME = r"(?i)\.mbo?x\b"


def is_folder(path: str, contents: Contents, parent: Place, labeller: Labeller) -> bool:
    """A saved message often starts with a `From ` line, so an mbox of one needs more proof."""
    if not contents.is_mbox:
        return False
    name = os.path.basename(path)
    if len(contents.sources) != 1 or contents.ignored or re.search(_MBOX_NAME, name):
        return True
    if parent.role != "unknown" and os.path.exists(f"{path}.msf"):
        return True
    if re.search(_MESSAGE_NAME, name):
        return False
    return parent.role == "mailbox" or labeller.role_of(name) != "unknown"


def mbox_folders(name: str, contents: Contents, label: str, labeller: Labeller) -> list[Folder]:
    """A folder for each label that the messages carry."""
    # A sender can write X-Gmail-Labels too, so it never takes mail out of junk or trash.
    if not contents.gmail_labels or label in ("spam", "skip"):
        return [Folder(name, label, contents.sources, contents.ignored)]
    label_by_gmail = cache(labeller.label_by_gmail)
    by_label: dict[str, list[Source]] = {label: []}
    for position, source in enumerate(contents.sources):
        header = contents.gmail_labels.get(position)
        by_label.setdefault(label if header is None else label_by_gmail(header), []).append(source)
    return [Folder(name, label, by_label.pop(label), contents.ignored)] + [
        Folder(f"{name} [Gmail {own_label}]", own_label, sources)
        for own_label, sources in sorted(by_label.items())
    ]
