"""Spam that is padded with visible, harmless prose, and long ham that must not suffer for it."""

import random
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Corpus, by_class, heading, read, row
from benchmarks.trained_once import our_verdicts, sample, their_verdicts
from spamfilter.bayes.params import Params
from spamfilter.mail.message import Message
from spamfilter.mail.raw import RawMessage

SPAM = 200
LONG = 250  # Words.
WORDS_BETWEEN = 40
# The words of filler before the text, after each WORDS_BETWEEN of its words, and after it.
PLACES = {
    "280 words before, 110 after": (280, 0, 110),
    "390 before": (390, 0, 0),
    "390 after": (0, 0, 390),
    "80 before and after every 40": (80, 80, 0),
    "3,000 before, 1,000 after": (3000, 0, 1000),
}
PARAGRAPH = (
    "I looked at the second draft last night and I think that the numbers in the table are right, "
    "but the figure does not match them. Could somebody run the test again with the older version? "
    "We can talk about it at the meeting on Thursday. Thanks for sending the notes so quickly."
)
NO_SEARCH = Params(passage_search_below=float("-inf"))


def main(corpora):
    corpora = [corpus for corpus in corpora if corpus.name in ("spamassassin", "trec06p")]
    columns = [padded_spam(corpus) for corpus in corpora]
    heading(
        *("Filler", "Where"),
        *(f"{corpus.name}: {what}" for corpus in corpora for what in ("caught", "called ham")),
    )
    for key in columns[0] if columns else ():
        row(*key, *(cell for column in columns for cell in column[key]))
    print()
    heading("Corpus", "Long ham", "Marked spam", "Without the search", "Unsure", "Without it")
    for corpus in corpora:
        long_ham(corpus)


def padded_spam(corpus):
    """Pad spam that both filters catch. Each cell is ours / bogofilter's, out of `SPAM`."""
    chance = random.Random(0)
    training, later = corpus.examples[::2], corpus.examples[1::2]
    ham, spam = by_class(later, later)
    verdicts = zip(spam, our_verdicts(training, spam), their_verdicts(training, spam), strict=True)
    caught = [one for one, ours, theirs in verdicts if ours == theirs == "spam"]
    messages = list(map(message_of, sample(caught, SPAM, chance)))
    fillers = {"One paragraph, repeated": PARAGRAPH.split() * 100, "The user's ham": prose(ham)}
    keys = [(filler, place) for filler in fillers for place in PLACES]
    raws = [
        padded(message, fillers[filler], PLACES[place], chance)
        for filler, place in keys
        for message in messages
    ]
    with TemporaryDirectory() as folder:
        examples = as_spam(Path(folder), raws)
        results = [verdicts(training, examples) for verdicts in (our_verdicts, their_verdicts)]
    return {
        key: [
            " / ".join(str(found[start : start + SPAM].count(verdict)) for found in results)
            for verdict in ("spam", "ham")
        ]
        for key, start in zip(keys, range(0, len(raws), SPAM), strict=True)
    }


def prose(ham):
    """Give the words of those lines of the ham that are plain sentences."""
    lines = (line for one in ham[:2000] for line in message_of(one).text.splitlines()[:60])
    return " ".join(line for line in lines if re.fullmatch(r"[A-Za-z ,.'?]{50,}", line)).split()


def message_of(example):
    return Message(RawMessage(read(example)))


def padded(message, pool, place, chance):
    """Give the message as plain text, with runs of words from `pool` around and within it."""

    def filler(count):
        start = chance.randrange(len(pool) - count)
        return " ".join(pool[start : start + count])

    before, between, after = place
    paragraphs = [message.text]
    if between:
        words = message.text.split()
        paragraphs = [
            f"{' '.join(words[start : start + WORDS_BETWEEN])}\n\n{filler(between)}"
            for start in range(0, len(words), WORDS_BETWEEN)
        ]
    fields = [field for field in message.fields if not field[0].lower().startswith("content-")]
    head = "".join(f"{name}: {value}\n" for name, value in fields)
    body = "\n\n".join([filler(before), *paragraphs, filler(after)])
    return f"{head}Content-Type: text/plain; charset=utf-8\n\n{body}\n".encode(errors="ignore")


def as_spam(folder, raws):
    for number, raw in enumerate(raws):
        (folder / str(number)).write_bytes(raw)
    (folder / "index").write_text("".join(f"spam {number}\n" for number in range(len(raws))))
    return Corpus(folder).examples


def long_ham(corpus):
    training, later = corpus.examples[::2], corpus.examples[1::2]
    ham = [one for one in later if not one.label and len(message_of(one).text.split()) > LONG]
    results = our_verdicts(training, ham), our_verdicts(training, ham, NO_SEARCH)
    counts = [found.count(verdict) for verdict in ("spam", "unsure") for found in results]
    row(corpus.name, f"{len(ham):,}", *counts)
