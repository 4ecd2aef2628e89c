import pytest

from spamfilter.store.reader import Reader


@pytest.fixture(scope="package")
def whole_model(corpus_model):
    """The model of `corpus/`, with all of its tokens."""
    return Reader(str(corpus_model)).read_whole(1_000_000)
