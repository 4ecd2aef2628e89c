"""Walks the paths that a user names and collects their folders."""

import os
import stat
import sys
from collections import deque
from collections.abc import Sequence
from typing import IO

from spamfilter.errors import InputError
from spamfilter.mailboxes import contents, maildir, recognition, trec
from spamfilter.mailboxes.files import natural_order
from spamfilter.mailboxes.layout import Layout
from spamfilter.mailboxes.roles import ORDINARY, FolderNames, Labeller, Place
from spamfilter.mailboxes.sources import Folder, Scan, Source, cannot_read

_THUNDERBIRD_STORES = ("Mail", "ImapMail")


def scan(paths: Sequence[str], names: FolderNames = FolderNames()) -> Scan:  # noqa: B008
    """Find the messages under `paths`, or on standard input if there are none."""
    walk = _Walk(Labeller(names))
    for path in dict.fromkeys(paths or ["-"]):
        try:
            walk.add(path)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise InputError(cannot_read(path, error)) from error
        except OSError as error:
            walk.problems.append(cannot_read(path, error))
    return Scan(
        _without_repeats(walk.folders) if len(paths) > 1 else walk.folders, walk.problems, []
    )


class _Walk:
    def __init__(self, labeller: Labeller) -> None:
        self.folders: list[Folder] = []
        self.problems: list[str] = []
        self._labeller = labeller
        self._layout = Layout(labeller)
        self._visited: set[tuple[int, int]] = set()

    def add(self, path: str) -> None:
        if path == "-":
            if sys.stdin is None:
                raise InputError("standard input is closed; name a file or folder")
            self._add_stream(path, sys.stdin.buffer)
            return
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            self._add_tree(path)
        elif stat.S_ISREG(status.st_mode):
            self._add_named_file(path, status)
        else:
            with open(path, "rb") as stream:
                self._add_stream(path, stream)

    def _add_stream(self, name: str, stream: IO[bytes]) -> None:
        found = contents.of_stream(name, stream)
        if len(found.sources) == 1:
            self.folders.append(Folder(name, "unknown", found.sources, found.ignored))
        else:
            self.folders += contents.mbox_folders(name, "", found, "unknown", self._labeller)

    def _add_named_file(self, path: str, status: os.stat_result) -> None:
        directory, name = os.path.split(os.path.abspath(path))
        if owner := maildir.owner(directory):
            box, place = maildir.Maildir(owner, self.problems), self._layout.locate(owner)
            sources = [box.source(path, name, os.lstat(path).st_ino)] if status.st_size else []
            self.folders.append(Folder(path, place.label, sources, 0, place.role, box.key))
            return
        with open(path, "rb") as file:
            head = contents.plain_head(file)
            if listed := trec.opens_index(head, os.path.dirname(path)) and trec.read_index(path):
                for label, role in (("spam", "junk"), ("ham", "ham")):
                    once = {one.key: one for one, own_label in listed if own_label == label}
                    name, key = f"{path} [{label}]", f"{os.path.realpath(path)}#{label}"
                    self.folders.append(Folder(name, label, [*once.values()], 0, role, key, True))
                return
            found = contents.of_file(path, file, head)
        place = self._layout.locate(directory)
        loose = self._file_away(path, found, place)
        place = self._layout.of_loose_messages(place, directory)
        if loose:
            key = os.path.realpath(directory)
            self.folders.append(Folder(path, place.label, loose, 0, place.role, key))

    def _file_away(self, path: str, found: contents.Contents, parent: Place) -> list[Source]:
        """Record a file that is a folder itself; otherwise hand back its message."""
        if not contents.is_folder(path, found, parent, self._labeller):
            return found.sources
        role, key = (
            self._labeller.enter(parent, os.path.basename(path)).role,
            os.path.realpath(path),
        )
        self.folders += contents.mbox_folders(path, key, found, role, self._labeller)
        return []

    def _add_tree(self, root: str) -> None:
        absolute = os.path.abspath(root)
        if owner := maildir.owner(absolute):
            self._add_maildir(root, owner, [root], self._layout.locate(owner))
            return
        pending = deque([(root, self._layout.locate(absolute))])
        while pending:
            path, place = pending.pop()
            try:
                subfolders = self._add_directory(path, place)
            except OSError as error:
                self.problems.append(cannot_read(path, error))
                continue
            for entry in reversed(subfolders):
                # Links wait until the end, so that a folder is met under its real name first.
                enqueue = pending.appendleft if entry.is_symlink() else pending.append
                enqueue((entry.path, self._layout.enter(place, os.path.abspath(entry.path))))

    def _add_directory(self, path: str, place: Place) -> list[os.DirEntry[str]]:
        """Record the directory's own mail, and return its subfolders."""
        status = os.stat(path)
        if (status.st_dev, status.st_ino) in self._visited:
            return []
        self._visited.add((status.st_dev, status.st_ino))
        with os.scandir(path) as listing:
            entries = sorted(listing, key=natural_order)
        subfolders = [entry for entry in entries if _is_subfolder(entry)]
        if maildir.is_maildir(os.path.abspath(path)):
            parts = [os.path.join(path, part) for part in maildir.MESSAGE_FOLDERS]
            self._add_maildir(path, path, parts, place)
            return [entry for entry in subfolders if entry.name not in maildir.OWN_FOLDERS]
        if any(entry.name == "prefs.js" for entry in entries):
            return [entry for entry in subfolders if entry.name in _THUNDERBIRD_STORES]
        # Text without headers is a note or a setting, except where messages alone are expected.
        takes_bare_text = not subfolders if place.role == "unknown" else place.role not in ORDINARY
        self._add_files(path, entries, place, takes_bare_text)
        return subfolders

    def _add_maildir(self, name: str, owner: str, parts: list[str], place: Place) -> None:
        before = len(self.problems)
        box = maildir.Maildir(owner, self.problems)
        sources, ignored = box.sources(parts)
        is_whole = len(parts) > 1 and len(self.problems) == before
        folder = Folder(name, place.label, sources, ignored, place.role, box.key, is_whole)
        self.folders.append(folder)

    def _add_files(
        self, path: str, entries: list[os.DirEntry[str]], place: Place, takes_bare_text: bool
    ) -> None:
        loose: list[Source] = []
        own = self._layout.of_loose_messages(place, os.path.abspath(path))
        self.folders.append(
            Folder(path, own.label, loose, 0, own.role, os.path.realpath(path), True)
        )
        for entry in entries:
            try:
                if found := contents.of_entry(entry, takes_bare_text):
                    loose += self._file_away(entry.path, found, place)
            except OSError as error:
                self.problems.append(cannot_read(entry.path, error))


def _without_repeats(folders: list[Folder]) -> list[Folder]:
    """Keep a message once, however many of the paths lead to it."""
    seen: set[int] = set()
    kept = {}
    for number, folder in sorted(enumerate(folders), key=lambda pair: not pair[1].is_whole):
        fresh = [source for source in folder.sources if source.key not in seen]
        seen.update(source.key for source in fresh if source.key)
        if fresh or not folder.sources:
            is_whole = folder.is_whole and len(fresh) == len(folder.sources)
            kept[number] = folder._replace(sources=fresh, is_whole=is_whole)
    return [kept[number] for number in sorted(kept)]


def _is_subfolder(entry: os.DirEntry[str]) -> bool:
    is_directory = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
    if not is_directory or not recognition.is_leftover(entry.name):
        return is_directory
    # A Maildir++ folder is hidden, and one that we may not look into is worth a complaint.
    return maildir.is_maildir(entry.path) or not os.access(entry, os.X_OK)
