"""Maildir: messages in cur/ and new/, with their flags in their names."""

import os
import re
import zlib
from functools import lru_cache

from spamfilter.mailboxes.files import MessageFile, read_file
from spamfilter.mailboxes.sources import KEY_MASK, Source, Vanished, cannot_read, key_of, keyword_of

# new/ comes first, so that a message which moves on to cur/ during a listing is still seen.
MESSAGE_FOLDERS = ("new", "cur")
OWN_FOLDERS = (*MESSAGE_FOLDERS, "tmp")

# Where a file system forbids the colon, programs use one of the other two marks.
_FLAGS = re.compile("[:;!]2,([A-Za-z]*)")
_KEYWORD_LINE = re.compile(r"^(\d\d?) (\S+)", re.MULTILINE | re.ASCII)


class MaildirFile(MessageFile):
    """A message in a Maildir, whose file is renamed whenever its flags change."""

    __slots__ = ()

    def read(self) -> bytes:
        try:
            message = read_file(self.name)
        except FileNotFoundError:
            renamed = find_renamed(self.name)
            if renamed is None:
                raise
            message = read_file(renamed)
        if not message:
            raise Vanished(f"{self.name} is empty")
        return message


def is_maildir(path: str) -> bool:
    """Archives drop empty folders, and Thunderbird makes no new/, so not all three are needed."""
    if os.path.isdir(f"{path}/cur"):
        return True
    is_subfolder = os.path.basename(path).startswith(".")
    return os.path.isdir(f"{path}/new") and (is_subfolder or os.path.isdir(f"{path}/tmp"))


def owner(directory: str) -> str | None:
    """The Maildir whose cur/ or new/ this absolute path is."""
    parent, name = os.path.split(directory)
    return parent if name in MESSAGE_FOLDERS and is_maildir(parent) else None


class Maildir:
    """Makes sources of one Maildir's files from their names and inodes, with no `stat`."""

    def __init__(self, path: str, problems: list[str]) -> None:
        self.key = os.path.realpath(path)
        self._salt = key_of(self.key)
        self._problems = problems
        self.keywords = self._read_keywords(os.path.join(path, "dovecot-keywords"))
        self._meanings: dict[str, tuple[str, str]] = {}

    def sources(self, directories: list[str]) -> tuple[list[Source], int]:
        """Return the messages of cur/, new/ or both, oldest first, and how many were left out."""
        found: dict[str, Source] = {}
        for directory in directories:
            try:
                with os.scandir(directory) as entries:
                    for entry in entries:
                        name = entry.name
                        if name[0] != "." and self._is_file(entry):
                            found[name] = self.source(entry.path, name, entry.inode())
            except FileNotFoundError:
                pass
            except OSError as error:
                self._problems.append(cannot_read(directory, error))
        names = sorted(found)
        names.sort(key=lambda name: len(name) - len(name.lstrip("0123456789")))  # 9 before 10
        sources = [one for one in map(found.__getitem__, names) if not is_discarded(one.flags)]
        return sources, len(names) - len(sources)

    def source(self, path: str, name: str, inode: int) -> Source:
        unique, colon, letters = name.partition(":2,")
        if not colon and (match := _FLAGS.search(name)):
            unique, letters = name[: match.start()], match[1]
        flags, keyword = self._meanings.get(letters) or self._interpret(letters)
        # A file never changes in place. Its inode may be used again, but not with the same name.
        checksum = zlib.crc32(unique.encode("utf-8", "surrogateescape"))
        return MaildirFile(path, (checksum << 31 ^ inode ^ self._salt) & KEY_MASK, flags, keyword)

    def _interpret(self, letters: str) -> tuple[str, str]:
        known = letters.partition(",")[0]
        flags = "".join(sorted(set(filter(str.isupper, known))))
        keywords = [self.keywords.get(letter, "") for letter in known]
        self._meanings[letters] = flags, keyword_of(keywords)
        return self._meanings[letters]

    def _is_file(self, entry: os.DirEntry[str]) -> bool:
        try:
            return entry.is_file()
        except OSError as error:
            self._problems.append(cannot_read(entry.path, error))
            return False

    def _read_keywords(self, path: str) -> dict[str, str]:
        """Read which keyword each lower-case flag stands for in this folder."""
        if not os.path.isfile(path):
            return {}
        try:
            with open(path, encoding="latin-1") as file:
                lines = _KEYWORD_LINE.findall(file.read(1 << 16))
        except OSError as error:
            self._problems.append(cannot_read(path, error))
            return {}
        return {chr(ord("a") + int(number)): keyword for number, keyword in lines}


def is_discarded(flags: str) -> bool:
    """Whether flags mark a message as deleted or as a draft."""
    return "T" in flags or "D" in flags


def find_renamed(path: str) -> str | None:
    """Where a message lies now that its flags have changed or it has left new/."""
    directory, name = os.path.split(os.path.abspath(path))
    maildir = owner(directory)
    if maildir is None:
        return None
    directories = filter(os.path.isdir, (f"{maildir}/{part}" for part in MESSAGE_FOLDERS))
    versions = tuple((directory, os.stat(directory).st_mtime_ns) for directory in directories)
    found = _paths_by_unique_name(versions).get(_unique_name(name))
    if found and not os.path.exists(found):  # renamed again within one tick of the clock
        _paths_by_unique_name.cache_clear()
        return _paths_by_unique_name(versions).get(_unique_name(name))
    return found


@lru_cache(maxsize=4)
def _paths_by_unique_name(versions: tuple[tuple[str, int], ...]) -> dict[str, str]:
    """Cached, or "mark all as read" during a run would cost a listing for each message."""
    return {
        _unique_name(name): os.path.join(directory, name)
        for directory, _ in versions
        for name in os.listdir(directory)
    }


def _unique_name(name: str) -> str:
    return _FLAGS.split(name, maxsplit=1)[0]
