"""Failures that a user can act on, each with its sysexits code."""

import os


class SpamfilterError(Exception):
    """The message names the cause and, where there is one, the fix."""

    exit_code = os.EX_SOFTWARE


class UsageError(SpamfilterError):
    exit_code = os.EX_USAGE


class DataError(SpamfilterError):
    """The input is there, but is not what it should be."""

    exit_code = os.EX_DATAERR


class InputError(SpamfilterError):
    """The input is missing or cannot be read."""

    exit_code = os.EX_NOINPUT


class StorageError(SpamfilterError):
    exit_code = os.EX_IOERR


class TemporaryError(SpamfilterError):
    """Trying again later may work."""

    exit_code = os.EX_TEMPFAIL


class ConfigError(SpamfilterError):
    exit_code = os.EX_CONFIG


def describe(error: BaseException) -> str:
    """Return the cause of a fault, or only the type of an unexpected one, which may quote mail."""
    if isinstance(error, SpamfilterError):
        return str(error)
    return f"internal error: {type(error).__name__}"
