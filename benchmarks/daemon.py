"""Time the daemon, on Linux: `python -m benchmarks.daemon CORPUS_DIR`.

It is trained on half of the corpus and asked about the other half. A run takes under two minutes.
"""

import argparse
import select
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from random import Random
from threading import Event, Thread

from benchmarks.common import BOGOFILTER, SPAMFILTER, heading, row
from spamfilter.mailboxes import read_index

CONNECTIONS = 50
ROUNDS = 4  # The cases take turns, so that other load slows them alike.
TRAINING_BATCH = 100
USERS = 1000
DISTINCT_USERS = 10  # The other users get copies of their files.
SPAMC_MAX_BYTES = 500_000
PATIENCE_SECONDS = 300  # For each step.


@dataclass
class Case:
    """What was measured of one kind of load."""

    name: str
    latencies: list = field(default_factory=list)
    errors: int = 0
    seconds: float = 0.0
    megabytes: list = field(default_factory=list)

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    @property
    def median(self):
        return statistics.median(self.latencies)

    def print_row(self):
        slow = statistics.quantiles(self.latencies, n=100, method="inclusive")[98]
        counts = f"{len(self.latencies):,}", self.errors, f"{self.rate:,.0f}"
        row(self.name, *counts, f"{self.median * 1000:.2f}", f"{slow * 1000:.2f}")


def run(*command, stdin=b""):
    subprocess.run(command, input=stdin, capture_output=True, check=True, timeout=PATIENCE_SECONDS)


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
        run(BOGOFILTER, "-C", "-d", folder, flag, "-b", stdin=paths.encode())


def request(verb, mail, *headers):
    lines = (f"{verb} SPAMC/1.5", *headers, f"Content-length: {len(mail)}", "", "")
    return "\r\n".join(lines).encode() + mail


class Daemon:
    """A running daemon with a folder for personal models."""

    def __init__(self, folder):
        self.address = str(folder / "spamd.sock")
        self.users = folder / "users"
        self._log = folder / "log"
        options = ("--allow-tell", "--create-user-db", "--user-db", self.users / "{user}.db")
        with self._log.open("wb") as stream:
            self._process = subprocess.Popen(spamfilter(folder, "serve", *options), stderr=stream)

    def __enter__(self):
        while "listening on" not in self._log.read_text():
            if self._process.poll() is not None:
                sys.exit(f"the daemon did not start: {self._log.read_text()}")
            time.sleep(0.05)
        return self

    def __exit__(self, *exception):
        self._process.terminate()
        self._process.wait(PATIENCE_SECONDS)

    def measure(self, case, requests, seconds=PATIENCE_SECONDS, connections=CONNECTIONS):
        with self._log.open("rb") as log:
            log.seek(0, 2)
            send_load(self.address, case, requests, seconds, connections)
            # Mail that could not be judged gets a normal reply; only the log gives the reason.
            case.errors += sum(b" unsure 0.0 (" in line for line in log)
        case.megabytes.append(self._resident_megabytes())

    def _resident_megabytes(self):
        parent = self._process.pid
        pids = [parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
        return sum(int(status.partition("VmRSS:")[2].split()[0]) for status in statuses) / 1024


def send_load(address, case, requests, seconds, connections):
    """Keep so many connections open until the requests or the seconds run out."""
    waiting, poll, began = {}, select.epoll(), time.perf_counter()
    while True:
        room = connections - len(waiting) if time.perf_counter() < began + seconds else 0
        for data in islice(requests, room):
            started, client = time.perf_counter(), socket.socket(socket.AF_UNIX)
            client.setblocking(False)
            client.connect(address)
            unsent = data[client.send(data) :]
            waiting[client.fileno()] = client, unsent, started
            poll.register(client, select.EPOLLOUT if unsent else select.EPOLLIN)
        if not waiting:
            break
        for number, _ in poll.poll(PATIENCE_SECONDS) or sys.exit("the daemon does not answer"):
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
            case.latencies.append(time.perf_counter() - started)
            case.errors += not reply.startswith(b"SPAMD/1.1 0 ")
            poll.unregister(client)  # A training run that is starting may hold a copy of it.
            client.close()
    poll.close()
    case.seconds += time.perf_counter() - began


@contextmanager
def constant_training(folder, batches, runs):
    """Learn and forget batches in turn, so that the model keeps changing. Adds to `runs`."""
    stop = Event()

    def train():
        while not stop.is_set():
            batch = next(batches)
            for verb in ("train", "forget"):
                run_on(folder, verb, batch)
                runs.append(verb)

    trainer = Thread(target=train)
    trainer.start()
    try:
        yield
        if not trainer.is_alive():
            sys.exit("training failed")
    finally:
        stop.set()
        trainer.join()


def compare_processes(folder, daemon, mails, seconds):
    """Give each mail to spamc and then to bogofilter, as a delivery agent would."""
    spamc, peer = Case("`spamc`, a process each"), Case("`bogofilter -p -e`, a process each")
    commands = (
        (spamc, ("spamc", "-F", "/dev/null", "-x", "-U", daemon.address)),
        (peer, (BOGOFILTER, "-C", "-d", folder, "-p", "-e")),
    )
    for mail in mails:
        for case, command in commands:
            started = time.perf_counter()
            # With a timeout, `subprocess` polls for the exit, which adds a millisecond or more.
            done = subprocess.run(command, input=mail, capture_output=True, check=False)
            case.latencies.append(time.perf_counter() - started)
            case.seconds += case.latencies[-1]
            case.errors += done.returncode != 0
        if spamc.seconds + peer.seconds > seconds:
            break
    return spamc, peer


def make_personal_models(daemon, labelled, each):
    """Each correction contradicts the corpus, so it teaches much and the files are large."""
    case = Case("TELL to a personal model, one at a time")
    corrections = (
        request(
            "TELL",
            mail,
            f"User: user{number // each}",
            f"Message-class: {'ham' if label == 'spam' else 'spam'}",
            "Set: local",
        )
        for number, (mail, label) in enumerate(labelled[: DISTINCT_USERS * each])
    )
    daemon.measure(case, corrections, connections=1)
    originals = cycle(sorted(daemon.users.glob("*.db")))
    for number in range(DISTINCT_USERS, USERS):
        shutil.copy(next(originals), daemon.users / f"user{number}.db")
    return case


def compare_loads(folder, daemon, mails, held_out, seconds):
    """Measure the shared model alone, under personal models, and while it is being trained."""
    shared = Case(f"{CONNECTIONS} connections")
    personal = Case(f"{CONNECTIONS} connections, {USERS:,} personal models in turn")
    training = Case(f"{CONNECTIONS} connections, during non-stop training")
    plain = cycle([request("CHECK", mail) for mail in mails])
    users = cycle(f"User: user{number}" for number in range(USERS))
    named = (request("CHECK", mail, next(users)) for mail in cycle(mails))
    starts = range(0, len(held_out), TRAINING_BATCH)
    batches, runs = cycle(held_out[at : at + TRAINING_BATCH] for at in starts), []
    for _ in range(ROUNDS):
        daemon.measure(shared, plain, seconds / ROUNDS)
        daemon.measure(personal, named, seconds / ROUNDS)
        with constant_training(folder, batches, runs):
            daemon.measure(training, plain, 2 * seconds / ROUNDS)
        daemon.measure(Case("settling after the training"), plain, seconds / ROUNDS / 2)
    return shared, personal, training, len(runs)


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with a TREC index")
    parser.add_argument("--seconds", type=float, default=10, help="the length of each case")
    parser.add_argument("--corrections", type=int, default=50, help="in each personal model")
    options = parser.parse_args(arguments)
    listed = read_index(str(options.corpus.resolve() / "index"))
    messages = [(source.name, label) for source, label in listed or ()]
    if len(messages) < 3 * DISTINCT_USERS * options.corrections:
        parser.error("the folder needs a file named index, with 30 messages for each correction")
    held_out = messages[1::2]
    labelled = [(Path(path).read_bytes(), label) for path, label in held_out]
    labelled = [each for each in labelled if 0 < len(each[0]) <= SPAMC_MAX_BYTES]
    Random(0).shuffle(labelled)  # Each case then gets the same mix of mail.
    mails = [mail for mail, _ in labelled]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train_both(folder, messages[::2])
        with Daemon(folder) as daemon:
            tell = make_personal_models(daemon, labelled, options.corrections)
            spamc, peer = compare_processes(folder, daemon, mails, options.seconds)
            *loads, runs = compare_loads(folder, daemon, mails, held_out, options.seconds)
            largest = max(path.stat().st_size for path in daemon.users.glob("*.db"))
    heading("Case", "Messages", "Errors", "A second", "Median, ms", "99th percentile, ms")
    for case in (spamc, peer, *loads, tell):
        case.print_row()
    shared, personal, training = loads
    print(f"\nspamc takes {spamc.median / peer.median:.2f} times bogofilter's median time.")
    print(f"Personal models give {personal.rate / shared.rate:.2f} of the shared model's rate.")
    print(f"{options.corrections} corrections take at most {largest / 1e6:.2f} MB.")
    print(f"Training leaves {training.rate / shared.rate:.2f} of that rate ({runs} runs).")
    sizes = ", ".join(f"{megabytes:.0f}" for megabytes in personal.megabytes)
    print(f"Resident MB of all the daemon's processes, after each round with users: {sizes}")


if __name__ == "__main__":
    main(sys.argv[1:])
