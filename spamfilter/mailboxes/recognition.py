"""Tells mail from the other files that lie in folders."""

import re

HEAD_SIZE = 4096

_FIRST_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*(?:>?From .*\n)?[!-9;-~]+[ \t]*:")
_MAIL_HEADER = re.compile(
    rb"(?:^|\xbf)(?:from|to|subject|date|received|return-path|delivered-to|message-id"
    rb"|content-type|mime-version|dkim-signature|arc-seal|x-[a-z-]{1,40})[ \t]*:",
    re.IGNORECASE | re.MULTILINE,
)
# Hidden files, MH's deleted messages, backups, and Thunderbird's indexes and working copies.
# Left for `re` to compile on first use, since most runs never need them.
_LEFTOVER = r"\..*|[,#]\d+|.*~|nstmp(-\d+)?|.*\.(msf|mozmsgs|lock)"
_METADATA = (
    r"(?i)(readme|licen[cs]e|copying|dovecot|courier).*|index|labels|cmds|makefile|subscriptions"
    r"|maildirsize|maildirfolder|table_of_contents|desktop\.ini|.*\.(md|json|toml|sieve)"
)


def is_leftover(name: str) -> bool:
    """Whether a name rules a file out, even if it holds a message."""
    return re.fullmatch(_LEFTOVER, name) is not None


def has_mail_headers(head: bytes) -> bool:
    return bool(_FIRST_HEADER.match(head) and _MAIL_HEADER.search(head))


def could_be_bare_text(name: str, head: bytes) -> bool:
    """Whether a file without headers may be a message all the same, as in some corpora."""
    return b"\0" not in head and not re.fullmatch(_METADATA, name)
