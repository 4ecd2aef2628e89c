"""Mail servers will not deliver as root, so under root their tests run as `nobody`."""

import os
import pwd
import shutil
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from tests.support import COMMAND, unavailable

USER = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
_PACKAGES = ("spamfilter", "click", "selectolax", "webencodings")


@contextmanager
def folder():
    """Unlike pytest's folders, this one can be reached by any user, and is short for sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def prefix():
    """What to put before a command to run it as the user."""
    if os.getuid():
        return []
    return ["setpriv", f"--reuid={USER.pw_uid}", f"--regid={USER.pw_gid}", "--clear-groups"]


def hand_over(tree):
    if not os.getuid():
        for path in (tree, *tree.rglob("*")):
            os.lchown(path, USER.pw_uid, USER.pw_gid)


def command(destination):
    """A `spamfilter` for the user, who may be shut out of root's checkout and of root's Python."""
    if os.getuid():
        return COMMAND
    python = "/usr/bin/python{}.{}".format(*sys.version_info)
    if not os.path.exists(python):
        unavailable(f"needs {python} when run as root")
    for name in _PACKAGES:
        shutil.copytree(Path(find_spec(name).origin).parent, destination / name)
    launcher = destination / "launcher"
    launcher.write_text(
        f"#!{python}\nfrom spamfilter.__main__ import main\nraise SystemExit(main())\n"
    )
    launcher.chmod(0o755)
    hand_over(destination)
    return launcher
