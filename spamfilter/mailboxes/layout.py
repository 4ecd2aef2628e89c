"""Where a mailbox begins, and so which directory names have a say in a label."""

import os

from spamfilter.mailboxes.labels import Labeller, Place
from spamfilter.mailboxes.maildir import is_maildir

_MAILBOX_NAMES = {"maildir", "mail", "imapmail", "local folders"}
# These are probed for, since listing a large directory would slow down a single message.
_INBOXES = ("INBOX", "Inbox", "inbox", ".INBOX", "INBOX.msf", "Inbox.msf", "Inbox.mbox")
_USUAL_FOLDERS = [
    spelling
    for name in ("Junk", "Spam", "Trash", "Sent", "Drafts")
    for spelling in (name, name.lower(), f".{name}")
]


class Layout:
    """Gives directories, by absolute path, their place."""

    def __init__(self, labeller: Labeller) -> None:
        self._labeller = labeller
        self._located: dict[str, Place] = {}

    def enter(self, parent: Place, directory: str) -> Place:
        if _is_home(directory):
            return parent
        place = self._labeller.enter(parent, os.path.basename(directory))
        if parent.role != "unknown" or not _is_mailbox(directory):
            return place
        if place.role in ("unknown", "mailbox"):
            return Place("mailbox", place.trail)
        if _is_mail_folder(directory):
            return place
        # Called "spam" or "trash", yet holding an account's folders: only an inbox settles it.
        return Place("mailbox" if _has_inbox(directory) else "unknown", place.trail)

    def locate(self, directory: str) -> Place:
        """The place of a directory that was named directly rather than walked into."""
        if directory not in self._located:
            self._located[directory] = self.enter(self._surroundings(directory), directory)
        return self._located[directory]

    def of_loose_messages(self, place: Place, directory: str) -> Place:
        """A message saved beside a mailbox's folders is in none of them."""
        is_beside = (
            place.role == "mailbox"
            and self._labeller.role_of(os.path.basename(directory)) == "unknown"
            and not directory.endswith(".sbd")
            and _is_mailbox(directory)
        )
        return Place() if is_beside else place

    def _surroundings(self, directory: str) -> Place:
        """The place of the parent, if that is evidently part of the same mailbox."""
        parent = os.path.dirname(directory)
        if parent == directory or _is_home(parent):
            return Place()
        if _is_mail_folder(parent):
            return self.locate(parent)
        if _has_mailbox_name(directory):
            return Place()
        if _is_mailbox(parent) or self._groups_folders(parent):
            return self.locate(parent)
        return Place()

    def _groups_folders(self, directory: str) -> bool:
        """Whether this is a level of a mailbox with no mail of its own, as Mail/Lists is."""
        parent, name = os.path.split(directory)
        if _has_mailbox_name(parent) or _is_mail_folder(parent):
            return True
        is_known = name.startswith("[") or self._labeller.role_of(name) != "unknown"
        is_in_account = _has_mailbox_name(os.path.dirname(parent))
        return (is_known or is_in_account) and _is_mailbox(parent)


def _is_mailbox(directory: str) -> bool:
    if _is_home(directory):
        return False
    if _has_mailbox_name(directory) or _has_inbox(directory):
        return True
    if is_maildir(directory):
        return _has_subfolders(directory)
    # Beside ham/ and spam/, a third folder is more likely unsorted than wanted.
    is_corpus = os.path.isdir(f"{directory}/ham")
    return not is_corpus and any(is_maildir(f"{directory}/{name}") for name in _USUAL_FOLDERS)


def _is_home(directory: str) -> bool:
    return os.path.dirname(directory) in ("/home", "/Users")


def _is_mail_folder(directory: str) -> bool:
    return directory.endswith(".sbd") or is_maildir(directory)


def _has_mailbox_name(directory: str) -> bool:
    return os.path.basename(directory).lower().lstrip(".") in _MAILBOX_NAMES


def _has_inbox(directory: str) -> bool:
    return any(os.path.exists(f"{directory}/{name}") for name in _INBOXES)


def _has_subfolders(maildir: str) -> bool:
    try:
        return any(is_maildir(f"{maildir}/{name}") for name in os.listdir(maildir))
    except OSError:
        return False  # the walk reports it
