"""Read and analyse the messages of whole mailboxes, on every core."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from spamfilter import mailboxes
from spamfilter.errors import InputError
from spamfilter.mail.raw import RawMessage
from spamfilter.mailboxes import Source
from spamfilter.parallel import map_batches

Result = TypeVar("Result")

_MAX_BATCH_BYTES = 1 << 20


def analyse_all(
    analyse: Callable[[list[RawMessage]], Sequence[Result]],
    sources: Sequence[Source],
    workers: int,
    problems: list[str],
) -> Iterator[Result | None]:
    """A result for each source, in order, or None where it could not be read.

    The cause is added to `problems`, unless the mail was just deleted meanwhile. `analyse` gets a
    few messages at once: taking them through each step together suits the processor's caches.
    """

    def read(batch: Sequence[Source]) -> list[Result | InputError]:
        results: list[Result | InputError] = []
        waiting: list[RawMessage] = []
        size = 0
        for source in batch:
            try:
                waiting.append(RawMessage(mailboxes.read(source)))
            except InputError as error:
                results += [*analyse(waiting), error]
                waiting, size = [], 0
                continue
            size += len(waiting[-1].data)
            if size > _MAX_BATCH_BYTES:
                results += analyse(waiting)
                waiting, size = [], 0
        return [*results, *analyse(waiting)]

    for result in map_batches(read, sources, workers):
        if not isinstance(result, InputError):
            yield result
            continue
        if not isinstance(result, mailboxes.Vanished):
            problems.append(str(result))
        yield None
