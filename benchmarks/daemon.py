"""Time the daemon, on Linux: `python -m benchmarks.daemon CORPUS_DIR`."""

import argparse
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from threading import Event, Thread

from benchmarks.common import SPAMFILTER
from spamfilter.mailboxes import read_index

CONNECTIONS = 50
MEMORY_SAMPLES = 10
TRAINING_BATCH = 100
SPAMC_MAX_BYTES = 500_000
PATIENCE_SECONDS = 600  # For each step.


def run(*command, stdin=b""):
    return subprocess.run(
        command, input=stdin, capture_output=True, check=True, timeout=PATIENCE_SECONDS
    ).stdout


def spamfilter(folder, *arguments):
    return [SPAMFILTER, "--config", "/dev/null", "--db", folder / "model.db", *arguments]


def run_on(folder, verb, messages):
    index = folder / "index"
    index.write_text("".join(f"{label} {path}\n" for path, label in messages))
    run(*spamfilter(folder, verb, index))


def train_both(folder, messages):
    run_on(folder, "train", messages)
    for flag, wanted in (("-s", "spam"), ("-n", "ham")):
        paths = "".join(f"{path}\n" for path, label in messages if label == wanted)
        run("bogofilter", "-C", "-d", folder, flag, "-b", stdin=paths.encode())


@contextmanager
def running_daemon(folder):
    """Gives its process id."""
    log = folder / "log"
    with log.open("wb") as stream:
        daemon = subprocess.Popen(spamfilter(folder, "serve"), stderr=stream)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "listening on" not in log.read_text():
            if daemon.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the daemon did not start: {log.read_text()}")
            time.sleep(0.05)
        yield daemon.pid
    finally:
        daemon.terminate()
        daemon.wait(PATIENCE_SECONDS)


@contextmanager
def constant_training(folder, messages):
    """Learns and forgets batches in turn, so the model keeps changing. Gives the runs made."""
    batches = [messages[at : at + TRAINING_BATCH] for at in range(0, len(messages), TRAINING_BATCH)]
    stop, runs = Event(), []

    def train():
        for verb, batch in cycle((verb, each) for each in batches for verb in ("train", "forget")):
            run_on(folder, verb, batch)
            runs.append(verb)
            if stop.is_set():
                return

    trainer = Thread(target=train)
    trainer.start()
    try:
        yield runs
        if not trainer.is_alive():
            sys.exit("training failed")
    finally:
        stop.set()
        trainer.join()


def resident_megabytes(parent):
    pids = [parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(int(status.partition("VmRSS:")[2].split()[0]) for status in statuses) / 1024


def compare_processes(folder, mails):
    """They take turns, so that other load slows both alike."""
    commands = {
        "spamc": ("spamc", "-F", "/dev/null", "-x", "-U", folder / "spamd.sock"),
        "bogofilter -p -e": ("bogofilter", "-C", "-d", folder, "-p", "-e"),
    }
    seconds, errors = {name: [] for name in commands}, dict.fromkeys(commands, 0)
    deadline = time.monotonic() + PATIENCE_SECONDS
    for mail in mails:
        for name, command in commands.items():
            started = time.perf_counter()
            # With a timeout, `subprocess` polls for the exit, which adds a millisecond or more.
            done = subprocess.run(command, input=mail, capture_output=True, check=False)
            seconds[name].append(time.perf_counter() - started)
            errors[name] += done.returncode != 0
        if time.monotonic() > deadline:
            break
    for name, times in seconds.items():
        print_result(f"`{name}`, a process each", times, errors[name], sum(times))


def send_load(folder, requests):
    """Keep `CONNECTIONS` open. Gives each request's seconds, the errors and the seconds in all."""
    address = str(folder / "spamd.sock")
    seconds, errors, waiting, poll = [], 0, {}, select.epoll()
    began = time.perf_counter()
    while time.perf_counter() < began + PATIENCE_SECONDS:
        for request in islice(requests, CONNECTIONS - len(waiting)):
            started, client = time.perf_counter(), socket.socket(socket.AF_UNIX)
            client.setblocking(False)
            client.connect(address)
            unsent = request[client.send(request) :]
            waiting[client.fileno()] = client, unsent, started
            poll.register(client, select.EPOLLOUT if unsent else select.EPOLLIN)
        if not waiting:
            break
        for number, _ in poll.poll(1):
            client, unsent, started = waiting.pop(number)
            try:
                if unsent:
                    unsent = unsent[client.send(unsent) :]
                    poll.modify(client, select.EPOLLOUT if unsent else select.EPOLLIN)
                    waiting[number] = client, unsent, started
                    continue
                reply = client.recv(4096)
            except OSError:
                reply = b""
            seconds.append(time.perf_counter() - started)
            errors += not reply.startswith(b"SPAMD/1.1 0 ")
            poll.unregister(client)  # A training run that is starting may hold a copy of it.
            client.close()
    poll.close()
    return seconds, errors + len(waiting), time.perf_counter() - began


def measure_load(folder, name, requests, count, pid):
    """Gives the daemon's resident memory after each equal part of the requests."""
    parts, memory = [], []
    with (folder / "log").open("rb") as log:
        log.seek(0, 2)
        for _ in range(MEMORY_SAMPLES):
            parts.append(send_load(folder, islice(requests, count // MEMORY_SAMPLES)))
            memory.append(resident_megabytes(pid))
        # Mail that could not be judged gets a normal reply; only the log gives the reason.
        unjudged = sum(b" unsure 0.0 (" in line for line in log)
    seconds, errors, elapsed = zip(*parts, strict=True)
    times = [each for part in seconds for each in part]
    print_result(name, times, sum(errors) + unjudged, sum(elapsed))
    return memory


def print_result(name, seconds, errors, elapsed):
    percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
    print(
        f"| {name} | {len(seconds):,} | {errors} | {len(seconds) / elapsed:,.0f}"
        f" | {percentiles[49] * 1000:.2f} | {percentiles[98] * 1000:.2f} |",
        flush=True,
    )


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with a TREC index")
    parser.add_argument("--requests", type=int, default=100_000, help="to send during training")
    options = parser.parse_args(arguments)
    listed = read_index(str(options.corpus.resolve() / "index"))
    if not listed or options.requests < 100:
        parser.error("give a folder with a file named index, and at least 100 requests")
    messages = [(source.name, label) for source, label in listed]
    count, held_out = options.requests, messages[1::2]
    mails = [Path(path).read_bytes() for path, _ in held_out[:count]]
    mails = [mail for mail in mails if 0 < len(mail) <= SPAMC_MAX_BYTES]
    head = b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n"
    requests = cycle([head % len(mail) + mail for mail in mails])
    with tempfile.TemporaryDirectory() as name:
        folder, load = Path(name), f"CHECK from {CONNECTIONS} connections"
        train_both(folder, messages[::2])
        print("| case | messages | errors | a second | median, ms | 99th percentile, ms |")
        print("|---|---:|---:|---:|---:|---:|")
        with running_daemon(folder) as pid:
            compare_processes(folder, mails[: count // 50])
            measure_load(folder, load, requests, count // 5, pid)
            with constant_training(folder, held_out) as runs:
                memory = measure_load(folder, f"{load}, during training", requests, count, pid)
    print(f"\n{len(mails):,} different messages; {len(runs)} runs of `train` and `forget`.")
    print("Resident MB of all the daemon's processes after each tenth of the last case:")
    print(", ".join(f"{megabytes:.0f}" for megabytes in memory))


if __name__ == "__main__":
    main(sys.argv[1:])
