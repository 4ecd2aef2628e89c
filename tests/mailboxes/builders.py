"""Small mailboxes for the tests, and short ways to look at a scan."""

import io
import os
import re

from spamfilter.mailboxes import read, scan
from tests.support import mail

SEPARATOR = b"From ana@example.org Mon Jan  5 09:30:00 2026\n"
ONE, TWO, THREE = mail("one"), mail("two"), mail("three")


def write(path, content=ONE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def maildir(path, files=None):
    for part in ("cur", "new", "tmp"):
        (path / part).mkdir(parents=True)
    for name, content in ({"cur/1.host:2,S": ONE} if files is None else files).items():
        write(path / name, content)
    return path


def mboxrd(*messages, separator=SEPARATOR):
    quoted = (re.sub(rb"(?m)^(>*From )", rb">\1", message) for message in messages)
    return b"".join(separator + message + b"\n" for message in quoted)


def feed(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))


def folders(*paths, **options):
    found = scan([str(path) for path in paths], **options)
    assert found.problems == []
    return [folder for folder in found.folders if folder.sources or folder.ignored]


def sources(*paths):
    return [source for folder in folders(*paths) for source in folder.sources]


def messages(*paths):
    return [read(source) for source in sources(*paths)]


def labels(root, **options):
    return {os.path.relpath(folder.name, root): folder.label for folder in folders(root, **options)}


def label(path):
    [folder] = folders(path)
    return folder.label


def by_label(*paths):
    return {folder.label: [read(source) for source in folder.sources] for folder in folders(*paths)}
