"""The role that a folder has by its name, and the label that goes with each role."""

import binascii
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamfilter.mailboxes.folder_names import ROLES

LABELS = {
    "inbox": "ham",
    "ham": "ham",  # Its name, or an index, says that it is ham.
    "all": "ham",  # All Mail, which also holds what the user sent.
    "other": "ham",  # Ham only because it lies in someone's mailbox.
    "junk": "spam",
    "trash": "skip",
    "sent": "skip",
    "drafts": "skip",
    "skip": "skip",  # The user's settings leave it out.
    "unknown": "unknown",
}
ORDINARY = ("inbox", "all", "other")  # Roles that their subfolders do not inherit.
_SPECIAL_USE = {f"\\{role}": role for role in ("junk", "trash", "sent", "drafts", "all")}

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

    role: str = "unknown"
    trail: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return LABELS[self.role]


class Labeller:
    def __init__(self, names: FolderNames) -> None:
        self._own_names = {
            tuple(_levels(name)): label
            for label, folders in (("ham", names.ham), ("skip", names.skip), ("junk", names.spam))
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

    def is_users_own(self, name: str) -> bool:
        levels = _levels(name)
        ends = range(1, len(levels) + 1)
        return any(tuple(levels[i:end]) in self._own_names for end in ends for i in range(end))

    def role_by_gmail(self, header: bytes) -> str:
        """The role that an X-Gmail-Labels header implies."""
        text = re.sub(_ENCODED_WORD, _decode_word, header).decode(errors="replace")
        names = [(quoted or bare).strip() for quoted, bare in re.findall(_GMAIL_LABEL, text)]
        roles = {"skip" if name == "Chat" else self.role_of(name) for name in names}
        ranked = ("junk", "trash", "drafts", "sent", "skip", "inbox")
        return next((role for role in ranked if role in roles), "all")


def role_of(
    name: str,
    names: FolderNames = FolderNames(),  # noqa: B008
    special_use: Iterable[str] = (),
) -> str:
    """Give the role of an account's folder, named as in IMAP: `INBOX.Junk` or `[Gmail]/Spam`.

    The user's own `names` count first, then the SPECIAL-USE attributes (RFC 6154), then the name.
    """
    role = Labeller(names).enter(Place("other"), name).role
    if Labeller(names).is_users_own(name):
        return role
    return next(filter(None, (_SPECIAL_USE.get(flag.lower()) for flag in special_use)), role)


def is_named_junk(name: str) -> bool:
    """Whether a junk folder is where mail programs put spam, unlike `Junk.2024` or `Learn Spam`."""
    last = _levels(name)[-1]
    return ROLES.get(last) == "junk" and not {"learn", "train", "missed", "is"} & set(last.split())


def _built_in_role(inherited: str, level: str) -> str:
    if LABELS[inherited] == "skip":
        return inherited
    words = [word for word in level.split() if not word.isdigit()]  # spam_2, Junk-2024
    role = ROLES.get(" ".join(words))
    if role is None and inherited in ORDINARY:
        # "Spam reports" may hold either kind, and spam learned as ham does lasting harm.
        return "unknown" if "spam" in words or "junk" in words else "other"
    if role is None or (role in ORDINARY and inherited in ("junk", "ham")):
        return inherited
    return role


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
