"""Read the verdicts that bogofilter, SpamAssassin and rspamd leave in a message's header.

Of several fields with one name the topmost counts, as the others come from earlier servers.
"""

import re

from spamfilter.mail.raw import RawMessage

SPAM, NOT_SPAM = "spam", "not spam"
# The verdict of a field that is added only to spam, so that mail without it may have been passed.
FLAGGED = "flagged"

_RSPAMD_ACTIONS = {
    **dict.fromkeys(("add header", "rewrite subject", "quarantine", "discard", "reject"), SPAM),
    **dict.fromkeys(("no action", "greylist", "soft reject"), NOT_SPAM),
}
# What `spamfilter-bogofilter` and `spamfilter serve` write. bogofilter is at version 1.
_OWN_FIELD = r"version=0\.\d\.|tests=spamfilter_"


def verdicts(raw: RawMessage) -> dict[str, str]:
    """Return the verdict of each filter that has left one, by the filter's name."""
    found = {
        "bogofilter": _bogofilter(raw),
        "SpamAssassin": _spamassassin(raw),
        "rspamd": _rspamd(raw),
    }
    return {name: verdict for name, verdict in found.items() if verdict}


def _bogofilter(raw: RawMessage) -> str | None:
    return _opening_verdict(_topmost(raw, "x-bogosity"))


def _spamassassin(raw: RawMessage) -> str | None:
    if status := _topmost(raw, "x-spam-status"):
        return None if _is_from_rspamd(raw, status) else _opening_verdict(status)
    if _topmost(raw, "x-spamd-result"):  # rspamd is often set to write the flag as well.
        return None
    flag = _opening_verdict(_topmost(raw, "x-spam-flag"))
    return FLAGGED if flag == SPAM else flag


def _rspamd(raw: RawMessage) -> str | None:
    action = _topmost(raw, "x-rspamd-action") or _topmost(raw, "x-spam-action")
    if action in _RSPAMD_ACTIONS:
        return _RSPAMD_ACTIONS[action]
    status = _topmost(raw, "x-spam-status")
    if _is_from_rspamd(raw, status):
        return _opening_verdict(status)
    flag = _opening_verdict(_topmost(raw, "x-spam"))
    if result := re.match(r"\S+ (true|false) \[", _topmost(raw, "x-spamd-result")):
        # It says True only of mail to reject. Mail that is meant for Junk gets a flag.
        flag = flag or (None if status else _opening_verdict(_topmost(raw, "x-spam-flag")))
        is_spam = result[1] == "true" or flag == SPAM or _topmost(raw, "deliver-to") == "junk"
        return SPAM if is_spam else NOT_SPAM
    return FLAGGED if flag == SPAM else flag


def _is_from_rspamd(raw: RawMessage, status: str) -> bool:
    """Tell rspamd's X-Spam-Status, which has only a score in hundredths, from SpamAssassin's."""
    is_bare = re.fullmatch(r"(?:yes|no), score=-?\d+\.\d\d", status)
    return bool(is_bare) and not _topmost(raw, "x-spam-checker-version")


def _opening_verdict(value: str) -> str | None:
    word = re.match(r"(?:(yes|spam)|no|ham|unsure)\b", value)
    if not word or re.search(_OWN_FIELD, value):
        return None
    return SPAM if word[1] else NOT_SPAM


def _topmost(raw: RawMessage, name: str) -> str:
    values = raw.values(name)
    return " ".join(values[0].lower().split()) if values else ""
