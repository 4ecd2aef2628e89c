"""Which folder name means which label."""

import binascii
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.mailboxes.folder_names import OWN_WRITING, ROLES
from spamfilter.mailboxes.sources import Folder

_MODIFIED_UTF7 = re.compile("&([A-Za-z0-9+,]+)-")
_ACCOUNT = re.compile(r"(?!\.|inbox\.).*(@.*|\.(com|net|org))", re.IGNORECASE)
# Left for `re` to compile on first use, since most runs never need them.
_ENCODED_WORD = rb"(?i)=\?utf-8\?([bq])\?([^?]*)\?=(?:\s+(?==\?))?"
_GMAIL_LABEL = r'\s*"([^"]*)"|([^,]+)'


class FolderNames(NamedTuple):
    """The user's own folder names, in any case. They win over the built-in ones."""

    spam: Sequence[str] = ()
    ham: Sequence[str] = ()
    skip: Sequence[str] = ()


class Place(NamedTuple):
    """What the names on the way to a folder have told."""

    role: str = "unknown"  # a label, or "mailbox": ham only for lying in someone's mailbox
    trail: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return "ham" if self.role == "mailbox" else self.role


class Labeller:
    def __init__(self, names: FolderNames) -> None:
        self._own_names = {
            tuple(_levels(name)): label
            for label, folders in (("ham", names.ham), ("skip", names.skip), ("spam", names.spam))
            for name in folders
        }

    def enter(self, place: Place, name: str) -> Place:
        """The place of the folder `name` in `place`. A name such as `.A.B` is two levels."""
        role, trail = place
        for level in _levels(name):
            trail = (*trail, level)
            endings = (trail[start:] for start in range(len(trail)))
            own = next(filter(None, map(self._own_names.get, endings)), None)
            role = own or _built_in_role(role, level)
        return Place(role, trail)

    def role_of(self, name: str) -> str:
        return self.enter(Place(), name).role

    def label_by_gmail(self, header: bytes) -> str:
        """The label that an X-Gmail-Labels header implies."""
        text = re.sub(_ENCODED_WORD, _decode_word, header).decode(errors="replace")
        names = [(quoted or bare).strip() for quoted, bare in re.findall(_GMAIL_LABEL, text)]
        roles = {"skip" if name == "Chat" else self.role_of(name) for name in names}
        return next((label for label in ("spam", "skip") if label in roles), "ham")


def is_own_writing(folder: Folder) -> bool:
    """Whether a skipped folder is Sent or Drafts, and so holds no mail that came in."""
    return folder.label == "skip" and not OWN_WRITING.isdisjoint(_levels(folder.name))


def _built_in_role(inherited: str, level: str) -> str:
    if inherited == "skip":
        return inherited
    words = [word for word in level.split() if not word.isdigit()]  # spam_2, Junk-2024
    role = ROLES.get(" ".join(words))
    if role is None:
        # "Spam reports" may hold either kind, and spam learned as ham does lasting harm.
        doubtful = inherited == "mailbox" and ("spam" in words or "junk" in words)
        return "unknown" if doubtful else inherited
    return inherited if role == "mailbox" and inherited != "unknown" else role


def _levels(name: str) -> list[str]:
    # In an ASCII locale, a UTF-8 name arrives as escaped bytes.
    name = name.encode(errors="surrogateescape").decode(errors="replace")
    name = _MODIFIED_UTF7.sub(_decode_utf7, name).replace("&-", "&")
    name = unicodedata.normalize("NFC", name).casefold().removesuffix(".sbd")
    levels = [name] if _ACCOUNT.fullmatch(name) else name.replace("/", ".").split(".")
    spaced = (level.replace("-", " ").replace("_", " ").split() for level in levels)
    return [" ".join(words) for words in spaced if words]


def _decode_utf7(match: re.Match[str]) -> str:
    """IMAP's form of UTF-7 (RFC 3501, section 5.1.3) has & for + and a comma for /."""
    return f"+{match[1].replace(',', '/')}-".encode().decode("utf-7", errors="replace")


def _decode_word(match: re.Match[bytes]) -> bytes:
    if match[1] in b"qQ":
        return binascii.a2b_qp(match[2], header=True)
    try:
        return binascii.a2b_base64(match[2] + b"==")
    except binascii.Error:
        return match[0]
