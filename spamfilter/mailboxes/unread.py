"""Account for the files that a scan could not read, or that are not mail."""

import os

from spamfilter.mailboxes.recognition import (
    USE_IMAP,
    ClosedFormat,
    NotMail,
    is_bookkeeping,
    is_document,
)


class Unread:
    """The files of one directory that were not read, grouped so that each cause takes one line."""

    def __init__(self) -> None:
        self.causes: dict[str, list[str]] = {}
        self.not_mail: list[str] = []

    def add(self, entry: os.DirEntry[str], error: OSError) -> None:
        is_closed = isinstance(error, ClosedFormat)
        if isinstance(error, FileNotFoundError) and not entry.is_symlink():
            return  # It was deleted after the listing.
        if is_bookkeeping(entry.name) and not is_closed and not os.path.isdir(entry):
            return
        if isinstance(error, NotMail) or (is_closed and is_document(entry.name)):
            self.not_mail.append(entry.path)
        else:
            self.causes.setdefault(error.strerror or str(error), []).append(entry.path)

    def suspect_a_store(self) -> None:
        """Report the files of no known kind, which in a folder with no mail may be its messages."""
        if unknown := {path for path in self.not_mail if not is_document(path)}:
            self.causes[f"it is in no known mail format; {USE_IMAP}"] = sorted(unknown)
            self.not_mail = [path for path in self.not_mail if path not in unknown]

    def problems(self) -> list[str]:
        return [f"cannot read {_some(paths)}: {cause}" for cause, paths in self.causes.items()]

    def notes(self) -> list[str]:
        return [f"not read as mail: {_some(self.not_mail)}"] if self.not_mail else []


def _some(paths: list[str]) -> str:
    return paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more beside it"
