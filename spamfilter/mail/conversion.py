"""A message as Python programs hold it, to the bytes that everything else reads."""

from spamfilter.mail.raw import as_bytes

__all__ = ["as_bytes"]
