"""One client's exchange, over a socket that never blocks."""

import socket
import time
from selectors import EVENT_READ, EVENT_WRITE

from spamfilter.daemon.log import log
from spamfilter.daemon.models import is_user_name
from spamfilter.daemon.protocol import Refusal, Reply, Request, RequestParser

_RECEIVE_BYTES = 1 << 16
_LINGER_SECONDS = 2.0


class Connection:
    """Goes from receiving, perhaps through learning, to sending, perhaps lingering, and done."""

    def __init__(self, client: socket.socket, max_size: int, timeout: float) -> None:
        client.setblocking(False)
        self.socket = client
        self.awaits = EVENT_READ  # 0 while the socket has nothing to do.
        self.answered = self.done = False
        self._timeout = timeout
        self._started = time.monotonic()
        self.deadline = self._started + timeout
        self._parser = RequestParser(max_size)
        self._reply = b""  # Kept until all of it is sent.
        self._sent = 0
        self._message_size = 0

    @property
    def held_bytes(self) -> int:
        return len(self._parser.buffer) + len(self._reply)

    def advance(self) -> Request | None:
        """Do what the socket is ready for. Gives the request when it has just become whole."""
        try:
            if self._reply:
                self._send()
            elif self.answered:
                self.done = not self.socket.recv(_RECEIVE_BYTES)
            else:
                return self._receive()
        except BlockingIOError:
            pass
        except OSError as error:
            self.done = True
            if self._reply or (self._has_spoken() and not self.answered):
                self._log(f"connection lost: {error.strerror}")
        except Refusal as refusal:
            self.answer(refusal.reply)
        return None

    def answer(self, reply: Reply) -> None:
        self._log(reply.outcome)
        self._parser.buffer.clear()
        self.answered = True
        self.done = not reply.data
        if reply.data:
            self._reply = reply.data
            self.awaits = EVENT_WRITE
            self.deadline = time.monotonic() + self._timeout
            self.advance()

    def abandon(self, refusal: Refusal) -> None:
        """End now, with the refusal if no other reply has begun."""
        if not self.answered:
            self.answer(refusal.reply)
        elif self._reply:
            self._log(f"reply not taken: {refusal.reply.outcome}")
        self.done = True

    def _receive(self) -> Request | None:
        data = self.socket.recv(_RECEIVE_BYTES)
        if not data and not self._has_spoken():  # A health check.
            self.done = True
            return None
        request = self._parser.feed(data)
        if request:
            self._parser.buffer.clear()
            self._message_size = len(request.message)
            self.awaits = 0
        return request

    def _send(self) -> None:
        self._sent += self.socket.send(memoryview(self._reply)[self._sent :])
        if self._sent < len(self._reply):
            return
        self._reply = b""
        self.done = self._message_size > 0
        if not self.done:
            # Closing while the client still sends would reset it before it reads the reply.
            self.socket.shutdown(socket.SHUT_WR)
            self.awaits = EVENT_READ
            self.deadline = time.monotonic() + _LINGER_SECONDS

    def _has_spoken(self) -> bool:
        return bool(self._parser.head or self._parser.buffer)

    def _log(self, outcome: str) -> None:
        head = self._parser.head
        verb, user = (head.verb, head.headers.get("user", "")) if head else ("-", "")
        milliseconds = (time.monotonic() - self._started) * 1000
        log(
            f"{verb} user={user if is_user_name(user) else '-'} bytes={self._message_size}"
            f" ms={milliseconds:.1f} {outcome}"
        )
