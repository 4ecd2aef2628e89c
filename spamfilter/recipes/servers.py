"""Recipes for the mail servers Postfix and Exim, which can ask the daemon during SMTP."""

import math
import re
import shutil
from dataclasses import replace
from pathlib import Path

from spamfilter.bayes.odds import logit
from spamfilter.daemon.points import THRESHOLD, exact_points
from spamfilter.errors import UsageError
from spamfilter.recipes import agents, dovecot, services
from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import parts, require_plain

_UNIT = "/etc/systemd/system/spamfilter.service"
_REFUSAL = "This message looks like spam"
_MAX_SIZE = 50 << 20  # The daemon's own limit. spamc's is 500 KB.

_MILTER_STEPS = """\
# This needs spamass-milter. Save each part where it says, then run, as root:
#   systemctl restart spamass-milter
#   postfix reload
# Postfix does not choose folders. To file spam, add one of these recipes:
#   spamfilter setup dovecot --milter     (virtual or system users)
#   spamfilter setup procmail --milter
#   spamfilter setup maildrop --milter

"""
_MILTER_MAIN_CF = """\
# If you already set any of these, add to your value.
smtpd_milters = { unix:spamass/spamass.sock, default_action=accept }
milter_rcpt_macros = i j {auth_type} {rcpt_addr} {rcpt_host} {rcpt_mailer} v _
milter_header_checks = regexp:/etc/postfix/spamfilter_verdicts
header_checks = regexp:/etc/postfix/spamfilter_forged
# Leave the headers of attached messages alone.
mime_header_checks =
nested_header_checks =
"""
_FORGED = """\
# Drop the verdicts that mail arrives with, also where the milter does not see that mail.
/^X-Spam(filter|-[^:]*)[[:space:]]*:/ IGNORE
"""
_VERDICTS = """\
# The milter passes on only X-Spam-* headers, so the usual one is made from one of them.
""" + "".join(
    f"/^X-Spam-Status: .*_{verdict.upper()} probability=([0-9.]+)/\n"
    f"  REPLACE X-Spamfilter: {verdict}; probability=$1\n"
    for verdict in ("spam", "unsure", "ham")
)

_EXIM_ACL = r"""warn  remove_header = X-Spamfilter : X-Spam-Score

# If the daemon does not answer, Exim skips a `warn` statement and goes on.
warn  !authenticated = *
      spam = nobody:true
      set acl_m_spamfilter = $spam_score_int
      add_header = :at_start:${sg{$spam_report}{\N(?s)^spamfilter(:[^\n]*).*\N}{X-Spamfilter\$1}}
      add_header = X-Spam-Score: $spam_score
"""


def postfix(installation: Installation) -> str:
    if installation.milter or installation.reject_at:
        return _postfix_with_milter(installation)
    if installation.socket or installation.user_db:
        raise UsageError("--socket and --user-db are for `setup postfix --milter`")
    agent = shutil.which("procmail") or "/usr/bin/procmail"
    require_plain(agent, "Postfix's mailbox_command")
    main_cf = f"""\
# This needs procmail, and applies to every local user. Afterwards run: postfix reload
mailbox_command = {agent} -a "$EXTENSION"
"""
    return parts({"/etc/postfix/main.cf": main_cf, "~/.procmailrc": agents.procmail(installation)})


def _postfix_with_milter(installation: Installation) -> str:
    if installation.maildir or installation.junk_folder:
        raise UsageError(
            "the milter chooses no folders; give --maildir and --junk-folder to"
            " `setup dovecot --milter` or `setup procmail --milter`"
        )
    socket = installation.socket or services.SERVER_SOCKET
    require_plain(socket, "the options of spamass-milter")
    installation = installation.for_everyone()
    user_db = installation.user_db or dovecot.user_db_beside(installation.settings.db)
    unit = services.daemon_for_group(replace(installation, user_db=user_db), "spamass-milter")

    verdicts = _VERDICTS
    if installation.reject_at:
        score = scores_from(_tenths_to_reject(installation.reject_at, installation))
        verdicts = f"""\
# Refuse mail with a probability of {installation.reject_at} or more.
/^X-Spam-Status: Yes, score=({score})/ REJECT {_REFUSAL}
{verdicts}"""
    options = f"""\
# -I skips senders who have logged in, -m leaves the body alone, and -e passes whole addresses.
OPTIONS="-u spamass-milter -e localhost -I -m -- -U {socket} -s {_MAX_SIZE} -t 60"
"""
    return _MILTER_STEPS + parts(
        {
            _UNIT: unit,
            "/etc/default/spamass-milter": options,
            "/etc/postfix/main.cf": _MILTER_MAIN_CF,
            "/etc/postfix/spamfilter_forged": _FORGED,
            "/etc/postfix/spamfilter_verdicts": verdicts,
        }
    )


def scores_from(tenths: int) -> str:
    """Write a regular expression for the scores from `tenths` / 10 up to 99.9.

    The milter's own -r takes only whole points, and one point nearly triples the odds.
    """
    tens, units, tenth = (int(digit) for digit in f"{tenths:03}")
    lead = str(tens) if tens else ""
    choices = [rf"{lead}{units}\.[{tenth}-9]"]
    if units < 9:
        choices.append(rf"{lead}[{units + 1}-9]\.")
    if tens < 9:
        choices.append(rf"[{tens + 1}-9][0-9]\.")
    return "|".join(choices)


def exim(installation: Installation) -> str:
    socket = installation.socket or services.SERVER_SOCKET
    require_plain(socket, "Exim's spamd_address")
    acl = _EXIM_ACL
    if installation.reject_at:
        acl += f"""
# Refuse mail with a probability of {installation.reject_at} or more.
deny  {_exim_condition(_tenths_to_reject(installation.reject_at, installation))}
      message = {_REFUSAL}
"""
    router = f"""\
spamfilter_junk:
  driver = accept
  domains = +local_domains
  check_local_user
  local_parts = ! root
  {_exim_condition(round(THRESHOLD * 10))}
  transport = spamfilter_junk
"""
    transport = f"""\
spamfilter_junk:
  driver = appendfile
  directory = {_exim_junk(installation)}
  current_directory = /
  maildir_format
  delivery_date_add
  envelope_to_add
  return_path_add
"""
    return "# This needs an Exim with content scanning, such as exim4-daemon-heavy.\n\n" + parts(
        {
            _UNIT: services.daemon_for_group(installation.for_everyone(), "Debian-exim"),
            "Exim's main section": f"spamd_address = {socket}\n",
            "Exim's DATA ACL, before its first accept": acl,
            "Exim's routers, before the one for local users": router,
            "Exim's transports": transport,
        }
    )


def _exim_condition(tenths: int) -> str:
    # The variable is empty for mail that was not scored, and Exim compares that as 0.
    return f"condition = ${{if >={{$acl_m_spamfilter}}{{{tenths}}}}}"


def _exim_junk(installation: Installation) -> str:
    """Name the spam folder. One in this user's home stands for one in each recipient's."""
    junk, start = Path(installation.account().junk), ""
    if junk.is_relative_to(Path.home()):
        junk, start = junk.relative_to(Path.home()), "$home/"
    return start + re.sub(r"[\\$]", r"\\\g<0>", str(junk))


def _tenths_to_reject(probability: float, installation: Installation) -> int:
    """Return the score, in tenths of a point, from which all mail has this probability or more."""
    cutoff = installation.settings.spam_cutoff
    if probability < cutoff:
        raise UsageError(
            f"--reject-at {probability} would refuse mail that is not even marked as spam;"
            f" give a probability of {cutoff}, the spam_cutoff setting, or more"
        )
    return math.ceil(round(exact_points(logit(probability), cutoff) * 10, 6))
