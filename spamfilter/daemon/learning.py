"""Answer TELL, in threads, because a writer may have to wait for the model's lock."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from spamfilter.api import SpamFilter
from spamfilter.bayes.params import LABELS
from spamfilter.config import Settings
from spamfilter.daemon.log import cause
from spamfilter.daemon.protocol import Refusal, Reply, Request, Status, success
from spamfilter.errors import SpamfilterError, TemporaryError

_THREADS = 4
_MAX_WAITING = 64


class Learner:
    """Calls `wake` from another thread whenever a reply is ready."""

    def __init__(self, settings: Settings, max_bytes: int, wake: Callable[[], object]) -> None:
        self._config_file = settings.file or os.devnull
        self._max_bytes = max_bytes
        self._wake = wake
        self._threads = ThreadPoolExecutor(_THREADS)
        self._sizes: dict[Future[Reply], int] = {}

    def submit(self, request: Request, path: str) -> Future[Reply]:
        label, forget = _wishes(request.headers)
        self._sizes = {job: size for job, size in self._sizes.items() if not job.done()}
        held = sum(self._sizes.values()) + len(request.message)
        if len(self._sizes) >= _MAX_WAITING or held > self._max_bytes:
            raise Refusal(Status.EX_TEMPFAIL, "too many messages are waiting to be learned")
        job = self._threads.submit(self._reply, path, request.message, label, forget)
        self._sizes[job] = len(request.message)
        job.add_done_callback(lambda _: self._wake())
        return job

    def _reply(self, path: str, message: bytes, label: str | None, forget: bool) -> Reply:
        """Clients take a reply with no `DidSet` or `DidRemove` to mean that nothing changed."""
        try:
            with SpamFilter(path, self._config_file) as model:
                if label:
                    outcome = model.learn(message, label)
                    done = [] if outcome == "known" else ["DidSet: local"]
                    return Reply(success(done), f"{outcome} as {label}")
                if forget and model.forget(message):
                    return Reply(success(["DidRemove: local"]), "forgotten")
                return Reply(success([]), "unchanged")
        except Exception as error:
            return Refusal(_status(error), "cannot change the model", cause(error)).reply


def _wishes(headers: dict[str, str]) -> tuple[str | None, bool]:
    """The label to learn, and whether to forget. There is no remote database to report to."""
    if "set" not in headers and "remove" not in headers:
        raise Refusal(Status.EX_PROTOCOL, "TELL needs a Set or Remove header")
    learn, forget = (
        "local" in headers.get(name, "").lower().replace(",", " ").split()
        for name in ("set", "remove")
    )
    if learn and forget:
        raise Refusal(Status.EX_PROTOCOL, "TELL cannot both set and remove local")
    label = headers.get("message-class", "").lower()
    if learn and label not in LABELS:
        raise Refusal(Status.EX_PROTOCOL, "Message-class must be spam or ham")
    return label if learn else None, forget


def _status(error: Exception) -> Status:
    if isinstance(error, TemporaryError):
        return Status.EX_TEMPFAIL
    return Status.EX_IOERR if isinstance(error, SpamfilterError) else Status.EX_SOFTWARE
