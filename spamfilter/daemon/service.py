"""What a daemon offers, and within which limits."""

from typing import NamedTuple

from spamfilter.config import Settings

_LEAST_BUFFER_BYTES = 64 << 20


class Service(NamedTuple):
    settings: Settings
    user_template: str | None
    allow_tell: bool
    max_size: int
    timeout: float

    @property
    def buffer_bytes(self) -> int:
        """How much a worker holds for all of its slow clients together."""
        return max(_LEAST_BUFFER_BYTES, 2 * self.max_size)
