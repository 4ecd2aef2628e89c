"""Classifying other kinds of mail than the largest corpus holds, real and generated."""

import base64
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Bogofilter, heading, read, row, write_maildir, write_mbox
from benchmarks.speed import ROUNDS, VERDICTS
from benchmarks.timing import medians, seconds, spamfilter

HEAD = "From: news@example.org\nSubject: Weekly {}\nContent-Type: {}\n\n"
LATIN, CYRILLIC = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшыэюя"


def prose(chance, letters, words):
    """Made-up words, a few of them common."""
    spell = [random.Random(int(5000 ** chance.random())) for _ in range(words)]
    return " ".join("".join(word.choices(letters, k=word.randint(2, 8))) for word in spell)


def newsletter(chance):
    cell = (
        '<table width="100%" style="background:#f4f4f4"><tr><td style="font-size:0px;padding:10px">'
        '<div style="font-family:Arial;font-size:14px;color:#333">{}</div></td>'
        '<td bgcolor="#0055aa"><a href="https://example.org/{}" style="color:#ffffff">'
        "Read more</a></td></tr></table>\n"
    )
    cells = (cell.format(prose(chance, LATIN, 15), chance.random()) for _ in range(120))
    preview = '<div style="display:none">This week’s stories</div>'
    return "text/html; charset=utf-8", f"<html><body>{preview}{''.join(cells)}</body></html>"


def attachment(chance):
    data = base64.encodebytes(chance.randbytes(2_000_000)).decode()
    file = f"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n{data}"
    return "multipart/mixed; boundary=b", f"--b\n\n{prose(chance, LATIN, 80)}\n--b\n{file}--b--"


KINDS = {
    "generated HTML newsletters of 45 KB": (1500, newsletter),
    "generated attachments of 2 MB": (150, attachment),
    "generated Cyrillic": (4000, lambda c: ("text/plain; charset=utf-8", prose(c, CYRILLIC, 200))),
}
# The corpora whose names start so, and how many copies of them are classified.
REAL = {
    "list mail of 2019 on": ("list-", 1),
    "Chinese": ("chinese", 1),
    "commercial mail, ten copies": ("commercial", 10),
}


def main(corpus, corpora):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        db, peer = folder / "model.db", Bogofilter(folder)
        seconds(spamfilter(db, "train", corpus.folder / "index"))
        peer.train(corpus.examples)
        mails = [read(one) for one in corpus.examples[:: max(1, len(corpus.examples) // 4000)]]
        kinds_of_mail(folder, db, peer.command, mails, corpora)


def kinds_of_mail(folder, db, peer, mails, corpora):
    boxes = {"the corpus as an mbox": (len(mails), write_mbox(folder / "mbox", mails))}
    for name, (starts, copies) in REAL.items():
        chosen = [one for one in corpora if one.name.startswith(starts)]
        if texts := [(0, read(example)) for one in chosen for example in one.examples] * copies:
            boxes[name] = len(texts), write_maildir(folder / name, texts)
    for name, (size, make) in KINDS.items():
        made = (make(random.Random(number)) for number in range(size))
        texts = ((0, (HEAD.format(n, kind) + body).encode()) for n, (kind, body) in enumerate(made))
        boxes[name] = size, write_maildir(folder / name, texts)
    heading("`classify`", "messages", "seconds", "bogofilter's", "speed against it")
    for name, (size, path) in boxes.items():
        jobs = [
            lambda path=path: seconds(spamfilter(db, "classify", path)),
            lambda path=path: seconds([*peer, "-T", "-M", "-B", path], allowed=VERDICTS),
        ]
        own, other = medians(jobs, ROUNDS)
        row(name, f"{size:,}", f"{own:.2f}", f"{other:.2f}", f"{other / own:.2f}x")
