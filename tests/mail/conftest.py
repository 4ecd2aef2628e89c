import pytest

from spamfilter import SpamFilter
from tests.mail.reading import trained_model


@pytest.fixture
def spam_filter(tmp_path):
    (tmp_path / "model.db").write_bytes(trained_model())
    with SpamFilter(tmp_path / "model.db") as opened:
        yield opened
