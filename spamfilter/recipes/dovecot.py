"""Filter at delivery through Sieve, and learn from moves through IMAPSieve."""

import shlex

from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import parts, require_plain

_DELIVER = """\
require ["vnd.dovecot.filter", "fileinto", "mailbox"];

# If the filter fails, the mail is unchanged and its headers are not to be trusted.
if filter "spamfilter-filter" {
  if header :matches "X-Spamfilter" "spam;*" {
    fileinto :create "Junk";
  }
}
"""
_INTO_JUNK = """\
require ["vnd.dovecot.pipe", "copy"];

pipe :copy "spamfilter-train" ["--spam"];
"""
_OUT_OF_JUNK = """\
require ["vnd.dovecot.pipe", "copy", "environment", "imapsieve"];

# Deleting spam, or filing it in another junk folder, does not make it ham.
if not environment :matches "imap.mailbox" [
  "Trash", "Trash.*", "Trash/*", "INBOX?Trash", "Deleted Items", "Deleted Messages",
  "Junk", "Junk.*", "Junk/*", "Junk E*mail", "Spam"
] {
  pipe :copy "spamfilter-train" ["--ham"];
}
"""
_SETTINGS = {
    "2.3": """\
# If you already set any of the plugin settings, merge the values: the last one wins.
protocol lda {{
  mail_plugins = $mail_plugins sieve
}}
protocol lmtp {{
  mail_plugins = $mail_plugins sieve
}}
protocol imap {{
  mail_plugins = $mail_plugins imap_sieve
}}
plugin {{
  sieve_plugins = sieve_extprograms sieve_imapsieve
  sieve_global_extensions = +vnd.dovecot.filter +vnd.dovecot.pipe
  sieve_filter_bin_dir = {scripts}
  sieve_pipe_bin_dir = {scripts}
  sieve_before = {scripts}/deliver.sieve

  imapsieve_mailbox1_name = Junk
  imapsieve_mailbox1_causes = COPY APPEND
  imapsieve_mailbox1_before = {scripts}/into-junk.sieve

  imapsieve_mailbox2_name = *
  imapsieve_mailbox2_from = Junk
  imapsieve_mailbox2_causes = COPY
  imapsieve_mailbox2_before = {scripts}/out-of-junk.sieve
}}
""",
    "2.4": """\
protocol lda {{
  mail_plugins {{
    sieve = yes
  }}
}}
protocol lmtp {{
  mail_plugins {{
    sieve = yes
  }}
}}
protocol imap {{
  mail_plugins {{
    imap_sieve = yes
  }}
}}
sieve_plugins {{
  sieve_extprograms = yes
  sieve_imapsieve = yes
}}
sieve_global_extensions {{
  vnd.dovecot.filter = yes
  vnd.dovecot.pipe = yes
}}
sieve_filter_bin_dir = {scripts}
sieve_pipe_bin_dir = {scripts}

sieve_script spamfilter-deliver {{
  type = before
  path = {scripts}/deliver.sieve
}}
mailbox Junk {{
  sieve_script spamfilter-into-junk {{
    type = before
    cause = copy append
    path = {scripts}/into-junk.sieve
  }}
}}
imapsieve_from Junk {{
  sieve_script spamfilter-out-of-junk {{
    type = before
    cause = copy
    path = {scripts}/out-of-junk.sieve
  }}
}}
""",
}
_SHOW_JUNK = """\
namespace inbox {
  mailbox Junk {
    auto = subscribe
    special_use = \\Junk
  }
}
"""


def recipe(installation: Installation, version: str, scripts: str) -> str:
    require_plain(scripts, "Dovecot's script folder")
    filter_command = shlex.join(installation.command("filter"))
    train_command = shlex.join(installation.command("train"))
    settings = _SETTINGS[version].format(scripts=scripts) + _SHOW_JUNK
    steps = f"""\
# For Dovecot {version}. Save each part as the file it names, less that line. Then run, as root:
#   chmod 755 {scripts}/spamfilter-*
#   sievec {scripts}
#   doveadm reload
# The scripts run as the mail's owner, who must be able to run spamfilter and write the model.

"""
    return steps + parts(
        {
            "/etc/dovecot/conf.d/95-spamfilter.conf": settings,
            f"{scripts}/spamfilter-filter": f"#!/bin/sh\nexec {filter_command}\n",
            f"{scripts}/spamfilter-train": f'#!/bin/sh\nexec {train_command} "$1" >/dev/null\n',
            f"{scripts}/deliver.sieve": _DELIVER,
            f"{scripts}/into-junk.sieve": _INTO_JUNK,
            f"{scripts}/out-of-junk.sieve": _OUT_OF_JUNK,
        }
    )
