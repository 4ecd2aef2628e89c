import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.daemon.daemons import Daemon
from tests.support import CORPUS, run


@contextmanager
def short_folder():
    """A socket's path must fit in about 100 bytes, which `tmp_path` may not."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def running(db, log, *options):
    daemon = Daemon(db, log, *options)
    try:
        daemon.wait_until_ready()
        yield daemon
    finally:
        daemon.stop()
    assert "Traceback" not in daemon.log()
    assert "internal error" not in daemon.log()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Copy it before changing it."""
    db = tmp_path_factory.mktemp("trained") / "model.db"
    run("train", "--db", db, "--config", "/dev/null", CORPUS)
    return db


@pytest.fixture(scope="session")
def daemon(trained):
    """One daemon for all the tests that change nothing."""
    with short_folder() as folder:
        options = ("--socket", folder / "socket", "--max-size", "1M", "--config", "/dev/null")
        with running(trained, folder / "log", *options) as started:
            yield started


@pytest.fixture
def folder():
    with short_folder() as path:
        yield path


@pytest.fixture
def model(trained, folder):
    return Path(shutil.copy(trained, folder))


@pytest.fixture
def start(model, tmp_path_factory):
    with ExitStack() as stack:
        yield lambda *options, db=model: stack.enter_context(
            running(db, tmp_path_factory.mktemp("daemon") / "log", *options)
        )
