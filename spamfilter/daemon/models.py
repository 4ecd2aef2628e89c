"""Which model judges a user's mail, and which one the user may train."""

import os
import re
import sys
from contextlib import suppress

from spamfilter.classify.verdict import untrained_reason
from spamfilter.daemon.protocol import Refusal, Status
from spamfilter.errors import SpamfilterError
from spamfilter.store.reader import Reader

MAX_OPEN_MODELS = 32
# With no slash and no leading dot, a name cannot leave its part of the path.
_USER_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+-]{0,127}")
_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def is_user_name(name: str) -> bool:
    return _USER_NAME.fullmatch(name) is not None


class Models:
    """Opens nothing until it is asked, so an unused one may cross a fork."""

    def __init__(self, shared_path: str, user_template: str | None) -> None:
        self._shared = Reader(shared_path)
        self._template = user_template
        self._readers: dict[str, Reader] = {}  # Least recently used first.

    def warm(self) -> None:
        """Hold all of the shared model in memory."""
        with suppress(SpamfilterError):  # Requests will report it.
            self._shared.read_whole(sys.maxsize)

    def reader_for(self, user: str) -> Reader:
        """The user's own model, once it has learned enough to give verdicts."""
        path = self._own_path(user)
        if path is None:
            return self._shared
        reader = self._readers.pop(path) if path in self._readers else Reader(path)
        self._readers[path] = reader
        if len(self._readers) > MAX_OPEN_MODELS:
            self._readers.pop(next(iter(self._readers))).close()
        return self._shared if reader.read(untrained_reason) else reader

    def path_to_train(self, user: str) -> str:
        """With per-user models, never the shared one, and never a new file."""
        if self._template is None:
            return self._shared.path
        path = self._own_path(user)
        if path is None or os.path.realpath(path) == os.path.realpath(self._shared.path):
            raise Refusal(Status.EX_NOUSER, "this user has no model of their own to train")
        return path

    def close(self) -> None:
        for reader in (self._shared, *self._readers.values()):
            reader.close()

    def _own_path(self, user: str) -> str | None:
        if self._template is None or not is_user_name(user):
            return None
        path = self._template.replace("{user}", user)
        return path if os.path.isfile(path) and not path.endswith(_SQLITE_SIDE_FILES) else None
