"""The paths that a recipe is written for."""

import os
import sys
from typing import NamedTuple


class Installation(NamedTuple):
    """All paths are absolute, as delivery agents clear the environment."""

    program: tuple[str, ...]
    db: str
    config: str | None
    maildir: str

    @property
    def junk(self) -> str:
        return os.path.join(self.maildir, ".Junk")

    def command(self, *arguments: str) -> list[str]:
        settings = ["--config", self.config] if self.config else []
        return [*self.program, *arguments, "--db", self.db, *settings]


def running_program() -> tuple[str, ...]:
    """Links are kept: one such as pipx makes outlasts the environment that it points into."""
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) != "__main__.py" and os.access(script, os.X_OK):
        return (script,)
    # -P keeps whatever folder the agent runs in off the import path.
    return (sys.executable, "-P", "-m", "spamfilter")
