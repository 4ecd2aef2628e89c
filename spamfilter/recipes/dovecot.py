"""The recipe for Dovecot: filter at delivery through Sieve, and learn from moves in IMAP."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence

from imapclient import imap_utf7

from spamfilter import mailboxes
from spamfilter.mailboxes.folder_names import ROLES
from spamfilter.recipes import dovecot_files
from spamfilter.recipes.installation import DEFAULT_JUNK, Installation
from spamfilter.recipes.syntax import forbid, parts, require_plain, require_text

DEFAULT_VERSION = "2.3"
DEFAULT_SCRIPTS = "/etc/dovecot/spamfilter"


def recipe(installation: Installation) -> str:
    installation = installation.for_everyone()
    version = installation.dovecot_version or DEFAULT_VERSION
    scripts = installation.script_dir or DEFAULT_SCRIPTS
    require_plain(scripts, "Dovecot's script folder")
    junk = _junk_name(installation)
    require_text(junk)
    forbid('"\\$%*#', junk, "the name of a folder in Dovecot's settings")
    names = installation.folder_names
    models = ["--shared-db", installation.settings.db, *installation.config_option]
    values = {
        "start": dovecot_files.START,
        "scripts": scripts,
        "junk": junk,
        # Within a namespace, folders are named without its prefix.
        "junk_in_namespace": re.sub(r"^INBOX[./]", "", junk),
        "junk_names": _pattern("junk", [junk, *names.spam, *_marked_folders("Junk")]),
        "ham_names": _pattern("ham", names.ham),
        "trash_names": _pattern("trash", [*names.skip, *_marked_folders("Trash")]),
        "find_model": _find_model(installation),
        "filter": shlex.join([*installation.program, "filter", *models]),
        "train": shlex.join([*installation.program, "train", *models]),
        "unless_judged": dovecot_files.UNLESS_JUDGED if installation.milter else "",
        "no_plugins": dovecot_files.NO_PLUGINS[version],
    }
    files = {"/etc/dovecot/conf.d/95-spamfilter.conf": dovecot_files.SETTINGS[version]}
    files |= {f"{scripts}/{name}": text for name, text in dovecot_files.SCRIPTS.items()}
    steps = f"""\
# For Dovecot {version}. Save each part as the file it names, less that line. Then run, as root:
#   chmod 755 {scripts}/spamfilter-*
#   sievec {scripts}
#   doveadm reload
# The scripts run as the mail's owner, who must be able to run spamfilter and read the model.

"""
    return steps + parts({place: _filled(text, values) for place, text in files.items()})


def user_db_beside(shared_db: str) -> str:
    """Return the template for personal models that lie beside the shared one."""
    return os.path.join(os.path.dirname(shared_db), "users", "{user}.db")


def _filled(text: str, values: dict[str, str]) -> str:
    """Replace each @name@. Braces and dollar signs belong to the shell, Sieve and Dovecot."""
    return re.sub(r"@(\w+)@", lambda match: values[match[1]], text)


def _find_model(installation: Installation) -> str:
    """Write the shell lines that set $personal to the path of this user's model."""
    if installation.user_db:
        return f"personal={_shell_template(installation.user_db)}"
    shared = installation.settings.db
    return f"""\
if [ -O {shlex.quote(os.path.dirname(shared))} ]; then
  personal={_shell_template(user_db_beside(shared))}
else
  personal={_shell_template(user_db_beside("~/.local/share/spamfilter/"))}
fi"""


def _shell_template(template: str) -> str:
    home = '"$HOME"' if template.startswith("~/") else ""
    pieces = (template[1:] if home else template).split("{user}")
    return home + '"${USER##*/}"'.join(shlex.quote(piece) if piece else "" for piece in pieces)


def _junk_name(installation: Installation) -> str:
    """Choose the IMAP name of the spam folder: as given, as in the Maildir, or as in Dovecot."""
    if installation.junk_folder and not os.path.isabs(installation.junk_folder):
        return installation.junk_folder.removeprefix(".")
    found = mailboxes.find_accounts(installation.mailbox, installation.folder_names)
    path = installation.junk_folder or next((junk for _, junk in found if junk), None)
    if not path:
        return next(iter(_marked_folders("Junk")), DEFAULT_JUNK)
    name = os.path.basename(path).removeprefix(".")
    return str(imap_utf7.decode(name.encode())) if name.isascii() else name


def _marked_folders(special_use: str) -> list[str]:
    """Find the folders that the installed Dovecot marks with a use, such as Junk or Trash."""
    if not shutil.which("doveconf"):
        return []
    settings = subprocess.run(["doveconf", "-n"], capture_output=True, check=False).stdout
    pattern = rf'mailbox "?(.+?)"? \{{[^}}]*special_use = .*\\{special_use}\b'
    return re.findall(pattern, settings.decode(errors="replace"))


def _pattern(role: str, own_names: Sequence[str]) -> str:
    """Write a regular expression for the names that folders with this role have."""
    names = [name for name, its_role in ROLES.items() if its_role == role]
    # Sieve ignores the case of ASCII letters only. Folding has replaced any final sigma.
    folded = (re.sub(r"σ\b", "ς", name.casefold()) for name in (*own_names, *names))
    spellings = [*own_names]
    spellings += (one for name in folded for one in (name, name.capitalize(), name.title()))
    # A dot stands for any space or punctuation, so that nothing needs escaping.
    choices = (re.sub(r"[\0-/:-@\[-`{-\x7f]", ".", one).encode().lower() for one in spellings)
    return b"|".join(dict.fromkeys(filter(None, choices))).decode()
