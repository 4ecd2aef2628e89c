"""Whole processes beside bogofilter, and beside a bare interpreter."""

import shutil
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import SPAMFILTER, Bogofilter, heading, read, row, write_maildir, write_mbox
from benchmarks.timing import medians, seconds, seconds_and_megabytes, spamfilter

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 3
VERDICTS = (0, 1, 2)  # bogofilter's exit codes.


def targets(corpora, largest):
    heading("job", "seconds", "bogofilter's", "speed against it", "peak MB", "bogofilter's")
    with TemporaryDirectory() as scratch:
        notes = [bulk(corpus, Path(scratch, corpus.name)) for corpus in corpora]
        print("", *notes, "", sep="\n")
        one_message(Path(scratch, largest.name))


def bulk(corpus, folder):
    maildir = write_maildir(folder / "Maildir", [(one.label, read(one)) for one in corpus.examples])
    db, words = folder / "model.db", folder / "bogofilter"
    peer = Bogofilter(words).command
    train, classify = spamfilter(db, "train", maildir), spamfilter(db, "classify", maildir)
    their_train = [[*peer, "-n", "-B", maildir], [*peer, "-s", "-B", maildir / ".Junk"]]
    their_classify = [*peer, "-T", "-B", maildir, maildir / ".Junk"]

    def start_afresh():
        db.unlink(missing_ok=True)
        shutil.rmtree(words, ignore_errors=True)
        words.mkdir()
        return 0

    jobs = [
        start_afresh,
        lambda: seconds(train),
        lambda: sum(map(seconds, their_train)),
        lambda: seconds(classify),
        lambda: seconds(their_classify, allowed=VERDICTS),
    ]
    _, *times = medians(jobs, ROUNDS)
    # Watching memory slows a run, so it has runs of its own.
    start_afresh()
    peaks = [
        seconds_and_megabytes(train)[1],
        max(seconds_and_megabytes(command)[1] for command in their_train),
        seconds_and_megabytes(classify)[1],
        seconds_and_megabytes(their_classify, VERDICTS)[1],
    ]
    for name, start in (("train", 0), ("classify", 2)):
        own, other = times[start : start + 2]
        memory = (f"{peak:.0f}" for peak in peaks[start : start + 2])
        row(f"`{name}` {corpus.name}", f"{own:.2f}", f"{other:.2f}", f"{other / own:.2f}x", *memory)
    sizes = [path.stat().st_size / 1e6 for path in (db, words / "wordlist.db")]
    numbers = count()

    def with_ten_new():
        for example in corpus.examples[-10:]:
            number = next(numbers)
            (maildir / "new" / str(number)).write_bytes(distinct(read(example), number))
        return seconds(train)

    again = medians([lambda: seconds(train), with_ten_new], ROUNDS)
    shares = [f"{each:.2f} s ({each / times[0]:.1%} of the first run)" for each in again]
    return (
        f"- {corpus.name}: the model is {sizes[0]:.1f} MB, and bogofilter's {sizes[1]:.1f} MB."
        f" `train` again takes {shares[0]}, and with ten new messages {shares[1]}."
    )


def distinct(raw, number):
    return raw.rstrip() + b"\n\ncopy " + f"{number:x}".encode() + b"\n"


def one_message(folder):
    db, numbers = folder / "model.db", count()
    mails = [path.read_bytes() for path in sorted(ROOT.glob("corpus/ham/*"))]
    plain, html, new, config = (folder / name for name in ("plain", "html", "new", "config.toml"))
    plain.write_bytes(next(mail for mail in mails if b"text/html" not in mail))
    html.write_bytes(next(mail for mail in mails if b"text/html" in mail))
    shutil.copy(ROOT / "config.toml", config)
    shutil.copy(db, folder / "spamfilter.db")

    def train_one():
        number = next(numbers)
        new.write_bytes(distinct(mails[number % len(mails)], number))
        return seconds(spamfilter(db, "train", "--spam"), new)

    jobs = {
        "`python -c pass`": lambda: seconds([sys.executable, "-c", "pass"]),
        "`filter`, plain text": lambda: seconds(spamfilter(db, "filter"), plain),
        "`filter`, HTML": lambda: seconds(spamfilter(db, "filter"), html),
        "`filter`, HTML, with a settings file": lambda: seconds(
            spamfilter(db, "filter", "--config", config), html
        ),
        "`classify`, plain text": lambda: seconds(spamfilter(db, "classify"), plain),
        "`classify`, HTML": lambda: seconds(spamfilter(db, "classify"), html),
        "`spamfilter-bogofilter -p -e`": lambda: seconds(
            [f"{SPAMFILTER}-bogofilter", "-p", "-e", "-d", folder], plain
        ),
        "`--help`": lambda: seconds(spamfilter(db, "--help")),
        "`train --spam`": train_one,
    }
    times = medians(jobs.values(), 31)
    heading("one message, on the largest model", "ms", "times `python -c pass`")
    for name, each in zip(jobs, times, strict=True):
        row(name, f"{each * 1000:.0f}", f"{each / times[0]:.1f}")


def scale(corpus):
    heading("layout", "messages", "`train`, s", "peak MB", "`classify`, s", "peak MB")
    for layout in ("Maildir", "mbox"):
        for copies in (1, 10):

            def messages(copies=copies):
                for number, one in enumerate(corpus.examples * copies):
                    yield one.label, distinct(read(one), number)

            with TemporaryDirectory() as scratch:
                path = Path(scratch, layout)
                if layout == "Maildir":
                    write_maildir(path, messages())
                else:
                    write_mbox(path, (labelled(*message) for message in messages()))
                cells = []
                for verb in ("train", "classify"):
                    figures = seconds_and_megabytes(spamfilter(Path(scratch, "db"), verb, path))
                    cells += [f"{figures[0]:.1f}", f"{figures[1]:.0f}"]
            row(layout, f"{len(corpus.examples) * copies:,}", *cells)


def labelled(label, raw):
    """As Google Takeout does it, so that one mbox holds both classes."""
    text = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
    return b"X-Gmail-Labels: %b\n%b" % (b"Spam" if label else b"Inbox", text)
