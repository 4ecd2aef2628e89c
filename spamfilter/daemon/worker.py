"""One process's event loop: accept clients and see their requests through."""

import errno
import selectors
import signal
import socket
from concurrent.futures import Future
from contextlib import suppress

from spamfilter.daemon import judging
from spamfilter.daemon.clients import SWEEP_SECONDS, Clients
from spamfilter.daemon.connection import Connection
from spamfilter.daemon.learning import Learner
from spamfilter.daemon.listeners import BACKLOG
from spamfilter.daemon.models import Models
from spamfilter.daemon.protocol import PONG, Refusal, Reply, Request, Status
from spamfilter.daemon.service import Service

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Worker:
    """`lifeline` is a pipe that only the parent holds open, so it ends when the parent does."""

    def __init__(self, service: Service, listeners: list[socket.socket], lifeline: int) -> None:
        self._service = service
        self._listeners = listeners
        self._lifeline = lifeline
        self._stopping = False
        self._selector = selectors.DefaultSelector()
        self._clients = Clients(self._selector, service.buffer_bytes)
        self._models = Models(service.settings.db, service.user_template)
        self._learner = Learner(service.settings, service.buffer_bytes, self._wake)
        self._lessons: dict[Connection, Future[Reply]] = {}
        self._alarm, self._alarm_trigger = socket.socketpair()
        self._alarm_trigger.setblocking(False)
        self._selector.register(lifeline, selectors.EVENT_READ)
        for source in (*listeners, self._alarm):
            self._selector.register(source, selectors.EVENT_READ)

    def run(self) -> None:
        signal.set_wakeup_fd(self._alarm_trigger.fileno())
        for number in STOP_SIGNALS:
            signal.signal(number, self._note_stop)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        self._models.warm()
        while self._listeners or self._clients:
            for key, _ in self._selector.select(SWEEP_SECONDS if self._clients else None):
                if key.data:
                    self._advance(key.data)
                elif key.fd == self._lifeline:
                    return
                elif key.fileobj is self._alarm:
                    self._alarm.recv(4096)
                    self._answer_lessons()
                elif isinstance(key.fileobj, socket.socket):
                    self._accept(key.fileobj)
            self._clients.drop_late()
            if self._stopping:
                self._stop_listening()
        self._models.close()

    def _note_stop(self, *_: object) -> None:
        self._stopping = True

    def _wake(self) -> None:
        with suppress(BlockingIOError):
            self._alarm_trigger.send(b"\0")

    def _accept(self, listener: socket.socket) -> bool:
        """One client at a time, which leaves the next to a worker that is free."""
        try:
            client = listener.accept()[0]
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE):
                self._clients.drop_oldest()
            return not isinstance(error, BlockingIOError)
        self._advance(Connection(client, self._service.max_size, self._service.timeout))
        return True

    def _stop_listening(self) -> None:
        """Clients in the kernel's queue have connected too, so they are served first."""
        while self._listeners:
            listener = self._listeners.pop()
            for _ in range(BACKLOG):
                if not self._accept(listener):
                    break
            self._selector.unregister(listener)
            listener.close()

    def _advance(self, connection: Connection) -> None:
        if connection.done:  # Dropped earlier in this round of events.
            return
        if request := connection.advance():
            try:
                self._serve(connection, request)
            except Refusal as refusal:
                connection.answer(refusal.reply)
        self._clients.update(connection)

    def _serve(self, connection: Connection, request: Request) -> None:
        if request.verb == "PING":
            connection.answer(PONG)
        elif request.verb == "SKIP":
            connection.answer(Reply(b"", "skipped"))
        elif request.verb != "TELL":
            connection.answer(judging.answer(request, self._models, self._service.settings))
        elif self._service.allow_tell:
            path = self._models.path_to_train(request.headers.get("user", ""))
            self._lessons[connection] = self._learner.submit(request, path)
        else:
            raise Refusal(Status.EX_NOPERM, "learning is off; start with --allow-tell")

    def _answer_lessons(self) -> None:
        for connection in [asker for asker, job in self._lessons.items() if job.done()]:
            reply = self._lessons.pop(connection).result()
            if not connection.done:
                connection.answer(reply)
                self._clients.update(connection)
