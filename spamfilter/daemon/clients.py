"""A worker's open connections, kept within bounds of number, memory and time."""

import time
from selectors import BaseSelector

from spamfilter.daemon.connection import Connection
from spamfilter.daemon.protocol import Refusal, Status

MAX_CONNECTIONS = 256
SWEEP_SECONDS = 0.25
_BUSY = Refusal(Status.EX_TEMPFAIL, "too many slow requests are open")
_LATE = Refusal(Status.EX_TIMEOUT, "the request took too long")


class Clients:
    """At a bound the oldest or largest gives way, so slow clients cannot keep new ones out."""

    def __init__(self, selector: BaseSelector, max_bytes: int) -> None:
        self._selector = selector
        self._max_bytes = max_bytes
        self._held: dict[Connection, int] = {}  # Oldest first.
        self._total_held = 0
        self._watched: dict[Connection, int] = {}
        self._next_sweep = 0.0

    def __len__(self) -> int:
        return len(self._held)

    def update(self, connection: Connection) -> None:
        """Follow a change in the connection, and close it if it is done."""
        self._watch(connection, 0 if connection.done else connection.awaits)
        if connection.done:
            self._total_held -= self._held.pop(connection, 0)
            connection.socket.close()
            return
        self._total_held += connection.held_bytes - self._held.get(connection, 0)
        self._held[connection] = connection.held_bytes
        if len(self._held) > MAX_CONNECTIONS:
            self.drop_oldest()
        while self._total_held > self._max_bytes:
            self._drop(max(self._held, key=self._held.__getitem__), _BUSY)

    def drop_oldest(self) -> None:
        if self._held:
            self._drop(next(iter(self._held)), _BUSY)

    def drop_late(self) -> None:
        now = time.monotonic()
        if now >= self._next_sweep:
            self._next_sweep = now + SWEEP_SECONDS
            for connection in [late for late in self._held if late.deadline < now]:
                self._drop(connection, _LATE)

    def _drop(self, connection: Connection, refusal: Refusal) -> None:
        connection.abandon(refusal)
        self.update(connection)

    def _watch(self, connection: Connection, events: int) -> None:
        if events == self._watched.get(connection, 0):
            return
        if self._watched.pop(connection, 0):
            self._selector.unregister(connection.socket)
        if events:
            self._selector.register(connection.socket, events, connection)
            self._watched[connection] = events
