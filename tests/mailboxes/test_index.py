import pytest

from spamfilter.errors import DataError, InputError
from spamfilter.mailboxes import read, read_index
from tests.mailboxes.builders import ONE, TWO, by_label, write
from tests.support import mail

INDEX = "spam ../data/1\nham ../data/my mail\nspam ../data/1\n"


@pytest.fixture
def index(tmp_path):
    write(tmp_path / "data/1", ONE)
    write(tmp_path / "data/my mail", TWO)
    return write(tmp_path / "full/list", INDEX.encode())


@pytest.mark.parametrize(
    "content",
    [
        INDEX.encode(),
        INDEX.encode("utf-8-sig"),
        INDEX.encode("utf-16"),
        INDEX.rstrip().encode(),
        INDEX.replace("\n", " \r\n\r\n").encode(),
        INDEX.replace("am ", "AM\t").encode(),
        INDEX.replace("/", "\\").encode(),
    ],
    ids=["plain", "BOM", "UTF-16", "unended", "CRLF", "capitals and tabs", "backslashes"],
)
def test_an_index_as_people_save_it(index, content):
    listed = read_index(str(write(index, content)))
    expected = [(ONE, "spam"), (TWO, "ham"), (ONE, "spam")]
    assert [(read(source), label) for source, label in listed] == expected


def test_a_scan_gives_a_folder_for_each_label(index):
    assert by_label(index) == {"spam": [ONE], "ham": [TWO]}


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (INDEX + "\neggs ../data/1", DataError, "line 5: expected"),
        ("label path\n" + INDEX, DataError, "line 1: expected"),
        (INDEX + "ham ../data", DataError, "line 4: .* not a file"),
        ("spam ../data/9\n", InputError, "line 1: .*data/9: No such file"),
    ],
)
def test_a_bad_line_is_named(index, content, error, message):
    with pytest.raises(error, match=message):
        read_index(str(write(index, content.encode())))


@pytest.mark.parametrize("content", [b"", b"Spam is on the menu\n", mail(INDEX), b"\0\xff"])
def test_other_files_are_not_indexes(index, content):
    assert read_index(str(write(index, content))) is None


def test_a_folder_or_standard_input_is_not_an_index(tmp_path):
    assert read_index(str(tmp_path)) is None
    assert read_index("-") is None
