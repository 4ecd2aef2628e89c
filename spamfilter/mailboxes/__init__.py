"""Finds messages in Maildirs, mboxes and folders, and says which folder means which label."""

from spamfilter.mailboxes.index import read_index
from spamfilter.mailboxes.labels import FolderNames
from spamfilter.mailboxes.reading import Vanished, read
from spamfilter.mailboxes.scanning import scan
from spamfilter.mailboxes.sources import Folder, Scan, Source

__all__ = ["Folder", "FolderNames", "Scan", "Source", "Vanished", "read", "read_index", "scan"]
