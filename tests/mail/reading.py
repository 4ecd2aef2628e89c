"""Short ways to write a message and to see what is read from it."""

from functools import cache
from tempfile import TemporaryDirectory

from spamfilter.features.tokenizer import FIELDS
from spamfilter.mail.message import Message
from spamfilter.mail.raw import RawMessage
from tests.mail.invariants import seen
from tests.support import CORPUS, run


def part(body, kind="text/plain", encoding="8bit"):
    header = f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n".encode()
    return header + (body.encode() if isinstance(body, str) else body)


def html(source):
    return part(source, "text/html")


def message(raw):
    return Message(RawMessage(raw))


def words(raw):
    return message(raw).text.split()


def tokens(raw, field="body"):
    return seen(raw)[0][FIELDS.index(field)]


def identity(raw):
    return RawMessage(raw).identity()


@cache
def trained_model():
    """The bytes of a model that has learned the sample corpus."""
    with TemporaryDirectory() as folder:
        run("train", "--db", f"{folder}/model.db", CORPUS, env={"HOME": folder})
        with open(f"{folder}/model.db", "rb") as file:
            return file.read()
