"""The mail filter. Whatever goes wrong, the mail goes on."""

from __future__ import annotations

import os

from spamfilter.errors import SpamfilterError
from spamfilter.mail.stamping import HEADER, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.classify.verdict import Verdict


def run_filter(db: str | None = None, config_file: str | None = None, fault: str = "") -> int:
    """Copy standard input to standard output with a verdict header. Gives the exit status."""
    try:
        with open(0, "rb", closefd=False) as source:
            raw = source.read()
        value = unjudged(fault) if fault else _header_for(raw, db, config_file)
        with open(1, "wb", closefd=False) as sink:
            sink.writelines(stamp(raw, [(HEADER, value)]))
    except (OSError, MemoryError) as error:
        cause = str(error) or "out of memory"
        try:  # noqa: SIM105 (importing `contextlib` would slow every delivery)
            os.write(2, f"spamfilter: cannot pass the mail on: {cause}\n".encode())
        except OSError:
            pass  # The log may be on the same full disk.
        return os.EX_TEMPFAIL
    return os.EX_OK


def header_value(verdict: Verdict) -> str:
    return _value(verdict.verdict, verdict.probability, verdict.reason)


def unjudged(reason: str) -> str:
    return _value("unsure", 0.5, reason)


def _value(verdict: str, probability: float, reason: str | None) -> str:
    value = f"{verdict}; probability={probability:.4f}"
    if not reason:
        return value
    plain = reason[:600].replace('"', "'").replace("\\", "/")
    return f'{value}; reason="{plain}"'


def _header_for(raw: bytes, db: str | None, config_file: str | None) -> str:
    try:
        # Imported here so that even a broken installation passes mail on.
        from spamfilter import config
        from spamfilter.classify.verdict import classify
        from spamfilter.store.reader import Reader

        settings = config.load(db, config_file)
        reader = Reader(settings.db)
        try:
            return header_value(classify(raw, reader, settings))
        finally:
            reader.close()
    except SpamfilterError as error:
        return unjudged(str(error))
    except Exception as error:
        return unjudged(f"internal error: {type(error).__name__}")
