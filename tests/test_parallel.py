import errno
import os
import signal
import threading

import pytest

from spamfilter.errors import DataError, TemporaryError
from spamfilter.parallel import SMALL_JOB, map_batches

MANY = range(1000)
VERY_MANY = range(100_000)


def process_ids(batch):
    return [os.getpid()] * len(batch)


@pytest.mark.parametrize("workers", [0, 1, 3, 64])
@pytest.mark.parametrize("size", [0, 1, SMALL_JOB, 1001])
def test_results_keep_their_order(size, workers):
    squares = map_batches(lambda batch: [n * n for n in batch], range(size), workers)
    assert list(squares) == [n * n for n in range(size)]


def test_only_large_jobs_fork():
    assert set(map_batches(process_ids, range(SMALL_JOB - 1), 3)) == {os.getpid()}
    assert len(set(map_batches(process_ids, MANY, 3)) - {os.getpid()}) == 3


def test_a_very_large_job_is_done_in_shifts_and_keeps_its_order():
    results = list(map_batches(lambda batch: [(n, os.getpid()) for n in batch], VERY_MANY, 2))
    assert [number for number, _ in results] == list(VERY_MANY)
    assert len({worker for _, worker in results}) > 2


def test_death_of_a_shift_ends_the_job():
    def die_early(batch):
        return os.kill(os.getpid(), signal.SIGKILL) if 1000 in batch else list(batch)

    found = []
    with pytest.raises(TemporaryError, match="a worker process died"):
        found.extend(map_batches(die_early, VERY_MANY, 2))
    assert found == list(range(len(found)))


def test_a_program_with_threads_is_not_forked():
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    try:
        assert set(map_batches(process_ids, MANY, 2)) == {os.getpid()}
    finally:
        done.set()
        thread.join()


def test_death_halfway_through_a_result_is_noticed():
    results = map_batches(lambda batch: [(os.getpid(), bytes(99_000)) for _ in batch], MANY, 2)
    os.kill(next(results)[0], signal.SIGKILL)
    with pytest.raises(TemporaryError, match="a worker process died"):
        list(results)


def test_workers_that_wait_on_a_full_pipe_end_with_the_iteration():
    results = map_batches(lambda batch: [(os.getpid(), bytes(50_000)) for _ in batch], MANY, 2)
    workers = {next(results)[0] for _ in range(100)}
    results.close()
    assert len(workers) == 2
    for worker in workers:
        with pytest.raises(ChildProcessError):
            os.waitpid(worker, os.WNOHANG)


def test_error_in_a_worker_is_raised():
    def fail(batch):
        raise DataError("bad batch")

    with pytest.raises(DataError, match="bad batch"):
        list(map_batches(fail, MANY, 2))


def test_death_of_a_worker_is_a_temporary_failure():
    with pytest.raises(TemporaryError, match="a worker process died"):
        list(map_batches(lambda batch: os.kill(os.getpid(), signal.SIGKILL), MANY, 2))


def test_ctrl_c_is_left_to_the_parent():
    def interrupted(batch):
        os.kill(os.getpid(), signal.SIGINT)
        return list(batch)

    assert list(map_batches(interrupted, MANY, 2)) == list(MANY)
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_failure_to_fork_is_a_temporary_failure(monkeypatch):
    def fork():
        raise OSError(errno.EAGAIN, "too many processes")

    monkeypatch.setattr(os, "fork", fork)
    with pytest.raises(TemporaryError, match="cannot start 2 worker processes: too many"):
        list(map_batches(list, MANY, 2))


def test_parent_that_ignores_the_end_of_children():
    usual = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert list(map_batches(list, VERY_MANY, 2)) == list(VERY_MANY)
    finally:
        signal.signal(signal.SIGCHLD, usual)
