"""Decide which labels to believe.

A message that lies in the inbox because the filter left it there is no evidence of ham. So, after
a folder's first training, a label comes from what the user did, or from the filter's own verdict
where that is very sure. All other mail waits.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from spamfilter.bayes.model import Model
from spamfilter.bayes.params import HAM, LABELS, SPAM
from spamfilter.mailboxes import Folder, Source
from spamfilter.store.history import Copy

# The bases of a label: --spam or --ham; an act of the user, such as a move or a reply; the folder
# that the message lay in at its first training; and the filter's own verdict.
TOLD, USER, FOLDER, VERDICT = "told", "user", "folder", "verdict"

# The reasons for which a message is not learned with the label of its folder.
DOUBTFUL = "doubtful"  # The filter is not sure of it, and the user has not acted on it.
UNCONFIRMED = "unconfirmed"  # The same, of mail that the filter put in Junk.
CONTRADICTED = "contradicted"  # A first training held it back.
PUT_BACK = "put back"  # By `sort --undo`.
CALLED_SPAM = "called spam"  # By the user, who has left it in the inbox.
GTUBE = "test message"

_ANSWERED = "+answered"


class Belief(NamedTuple):
    label: int
    basis: str


def marks_of(source: Source) -> str:
    """Return the marks on a message that bear on its label. That it was read is not one."""
    return source.keyword + _ANSWERED if is_answered(source) else source.keyword


def is_answered(source: Source) -> bool:
    """Tell whether the user has answered or flagged a message."""
    return "R" in source.flags or "F" in source.flags


def copy_of(source: Source, folder: Folder) -> Copy:
    return Copy(folder.key, folder.role, source.key, marks_of(source))


def label_of(source: Source, folder: Folder) -> int | None:
    """Return the label that a message's place suggests. A keyword never outranks a spam folder."""
    if folder.label == "skip":
        return None
    label = source.keyword if folder.label == "unknown" else folder.label
    return SPAM if "spam" in (label, source.keyword) else HAM if label == "ham" else None


def is_vouched_for(source: Source, folder: Folder) -> bool:
    """Tell whether the user answered or flagged a message, or put it in a folder for ham."""
    return folder.role in ("ham", "unknown") or is_answered(source)


def own_label(log_ratio: float, verdict: str, model: Model) -> int | None:
    """Return the label of a verdict that is sure enough to be learned without the user's word."""
    if not model.is_trained:
        return None
    if log_ratio <= model.params.sure_ham:
        return HAM
    return SPAM if verdict == "spam" and log_ratio >= model.params.sure_spam else None


def is_contradicted(score: float, label: int, limit: float, model: Model) -> bool:
    """Tell whether a model that has seen enough of both classes flatly denies a label."""
    against = -score if label == SPAM else score
    return against > limit and min(model.messages) >= model.params.contradicting_class


def moves(
    before: Sequence[Copy], found: Sequence[Copy], gone: Collection[int], trained: Collection[str]
) -> list[Copy]:
    """Return the copies that have been moved or copied to where they were found.

    `before` are the copies that were known, `gone` the keys of those that have vanished, and
    `trained` the keys of the folders that were known.
    """
    staying = [copy for copy in before if copy.key not in gone]
    holding = {copy.folder for copy in (*staying, *found)}
    left = {copy.role for copy in before if copy.folder not in holding}

    def is_move(copy: Copy) -> bool:
        if any(copy.key == old.key for old in before):
            return False
        if copy.role == "all":  # All Mail gets a copy of everything that is not in Junk.
            return "junk" in left
        if any(copy.folder == old.folder for old in before):  # Renumbered, or moved beside a twin.
            return bool(left - {copy.role})
        # A folder that was renamed, or a mailbox that was restored elsewhere, has a new key.
        return copy.folder in trained or all(copy.role != old.role for old in before)

    return list(filter(is_move, found))


def label_by_move(moved: Sequence[Copy], learned: int | None, verdict: str | None) -> int | None:
    """Return what the user's moves say of a message that has this label and got this verdict."""
    roles = {copy.role for copy in moved}
    if "junk" in roles:
        return SPAM
    if not roles or (learned is None and verdict == "spam" and "ham" not in roles):
        return None  # Whoever archives a whole inbox moves the spam in it as well.
    return HAM


def label_by_marks(
    before: Sequence[Copy], found: Sequence[Copy], learned: int | None
) -> int | None:
    """Return what the marks that a message has gained say of it."""
    for copy in found:
        earlier = [old.marks for old in before if old.folder == copy.folder]
        if copy.role == "junk" or not earlier:
            continue
        was_junk = any(marks.startswith(LABELS[SPAM]) for marks in earlier)
        if copy.marks.startswith(LABELS[SPAM]) and not was_junk:
            return SPAM
        # Thunderbird sets NonJunk by itself, so that counts only where it replaces Junk.
        if copy.marks.startswith(LABELS[HAM]) and was_junk:
            return HAM
        if learned is None and copy.marks.endswith(_ANSWERED):
            return HAM
    return None
