"""Run the daemon as a systemd service."""

import re

from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import forbid


def recipe(installation: Installation, socket: str | None = None) -> str:
    command = installation.command("serve", *(["--socket", socket] if socket else []))
    return f"""\
# Save as ~/.config/systemd/user/spamfilter.service, then run:
#   systemctl --user enable --now spamfilter
#   loginctl enable-linger
{unit(command, "default.target")}"""


def unit(command: list[str], target: str, settings: str = "") -> str:
    program, *arguments = command
    forbid("\"'\\", program, "the program of a systemd unit")
    # Variables are expanded in the arguments only.
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    return f"""\
[Unit]
Description=spamfilter daemon (spamd protocol)

[Service]
ExecStart={" ".join(map(_quoted, words))}
{settings}Restart=on-failure
KillMode=mixed
NoNewPrivileges=yes

[Install]
WantedBy={target}
"""


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.-]+", word):
        return word
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'
