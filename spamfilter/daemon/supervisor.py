"""The parent process: start the workers, replace those that die, and stop them in order."""

import gc
import os
import signal
import socket
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import NoReturn

from spamfilter.daemon.listeners import address_of
from spamfilter.daemon.log import cause, log
from spamfilter.daemon.service import Service
from spamfilter.daemon.worker import STOP_SIGNALS, Worker
from spamfilter.errors import TemporaryError
from spamfilter.parallel import worker_count

_AWAITED_SIGNALS = (*STOP_SIGNALS, signal.SIGCHLD)
_RESTART_PAUSE_SECONDS = 0.2  # Workers that die at once must not keep a core busy.


def serve(service: Service, sockets: Sequence[AbstractContextManager[socket.socket]]) -> None:
    """Run until SIGTERM or SIGINT, and then until the open requests are answered."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED_SIGNALS)
    for number in _AWAITED_SIGNALS:
        signal.signal(number, lambda *_: None)  # An ignored signal may never reach `sigwait`.
    gc.freeze()  # A collection in a worker would copy every page that it inherited.
    with ExitStack() as stack:
        listeners = [stack.enter_context(listener) for listener in sockets]
        pool = _Pool(service, listeners)
        pool.fill()
        log(f"listening on {' and '.join(map(address_of, listeners))}")
        while signal.sigwait(_AWAITED_SIGNALS) == signal.SIGCHLD:
            pool.replace_dead()
    pool.stop()
    log("stopped")


class _Pool:
    def __init__(self, service: Service, listeners: list[socket.socket]) -> None:
        self._service = service
        self._listeners = listeners
        self._lifeline, self._parents_end = os.pipe()
        self._workers: set[int] = set()

    def fill(self) -> None:
        while len(self._workers) < worker_count(self._service.settings.workers):
            try:
                worker = os.fork()
            except OSError as error:
                raise TemporaryError(f"cannot start a worker: {error.strerror}") from error
            if worker == 0:
                self._work()
            self._workers.add(worker)

    def replace_dead(self) -> None:
        for worker in list(self._workers):
            ended, status = os.waitpid(worker, os.WNOHANG)
            if ended:
                self._workers.remove(worker)
                code = os.waitstatus_to_exitcode(status)
                log(f"worker {worker} ended with status {code}; starting another")
        time.sleep(_RESTART_PAUSE_SECONDS)
        self.fill()

    def stop(self) -> None:
        for worker in self._workers:
            os.kill(worker, signal.SIGTERM)
        for worker in self._workers:
            os.waitpid(worker, 0)

    def _work(self) -> NoReturn:
        status = os.EX_SOFTWARE
        try:
            os.close(self._parents_end)
            Worker(self._service, self._listeners, self._lifeline).run()
            status = os.EX_OK
        except Exception as error:
            log(f"worker {os.getpid()} failed: {cause(error)}")
        finally:
            os._exit(status)
