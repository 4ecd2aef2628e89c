"""Run the daemon by the command line that a recipe gives."""

import socket
import subprocess
import time
from contextlib import contextmanager


@contextmanager
def serving(command, path):
    with subprocess.Popen([*command, "--workers", "1"]) as daemon:
        try:
            deadline = time.monotonic() + 120
            while not _listening(path):
                assert daemon.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield
        finally:
            daemon.terminate()


def _listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
