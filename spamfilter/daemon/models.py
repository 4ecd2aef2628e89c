"""Decide which model judges a user's mail, and which one the user may train."""

import os
import re
import sys
from contextlib import suppress

from spamfilter.classify.verdict import untrained_reason
from spamfilter.config import Settings
from spamfilter.daemon.protocol import Refusal, Status
from spamfilter.errors import SpamfilterError
from spamfilter.store.reader import Reader

MAX_OPEN_MODELS = 32
# With no slash and no leading dot, a name cannot leave its part of the path.
_USER_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+'-]{0,127}")
_ADDRESS_EXTENSION = re.compile(r"\+[^@]*(?=@)")
_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def is_user_name(name: str) -> bool:
    return _USER_NAME.fullmatch(name) is not None


class Models:
    """One worker's open models: the shared one, and the personal ones that were last used."""

    def __init__(self, settings: Settings, user_template: str | None, may_create: bool) -> None:
        self._settings = settings
        self._template = user_template
        self._may_create = may_create
        self.shared_path = settings.db
        self._shared = Reader(self.shared_path)
        self._readers: dict[str, Reader] = {}  # Least recently used first.

    def preload(self) -> None:
        with suppress(SpamfilterError):  # Requests will report it.
            self._shared.read_whole(sys.maxsize)

    def reader_for(self, user: str) -> Reader:
        """The user's own model, once it has learned enough to give verdicts."""
        path = self._personal_path(user, may_be_new=False)
        if path is None:
            return self._shared
        reader = self._readers.pop(path) if path in self._readers else Reader(path)
        self._readers[path] = reader
        if len(self._readers) > MAX_OPEN_MODELS:
            self._readers.pop(next(iter(self._readers))).close()
        return self._shared if reader.read(untrained_reason) else reader

    def settings_to_train(self, user: str) -> Settings:
        """Give the settings for a user's TELL. With personal models, it never trains the shared."""
        if self._template is None:
            return self._settings
        path = self._personal_path(user, self._may_create)
        if path is None or os.path.realpath(path) == os.path.realpath(self.shared_path):
            raise Refusal(Status.EX_NOUSER, "this user has no model of their own to train")
        return self._settings.replace(db=path)

    def close(self) -> None:
        for reader in (self._shared, *self._readers.values()):
            reader.close()

    def _personal_path(self, user: str, may_be_new: bool) -> str | None:
        if self._template is None or not is_user_name(user):
            return None
        # A mail server passes the recipient as the sender wrote it, such as Ana+news@Example.org.
        mailbox = _ADDRESS_EXTENSION.sub("", user.lower())
        for name in (user, user.lower(), mailbox):
            path = self._template.replace("{user}", name)
            if path.lower().endswith(_SQLITE_SIDE_FILES):
                return None
            if os.path.isfile(path):
                return path
        return path if may_be_new else None
