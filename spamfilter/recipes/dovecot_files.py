"""The files of the Dovecot recipe, with @name@ where `dovecot.recipe` fills in a value."""

START = """\
#!/bin/sh -p
# LMTP may leave root as the real user, which a shell without -p would turn back into.
[ "$(id -ru)" = "$(id -u)" ] || exec setpriv --reuid="$(id -u)" "$0" "$@"
"""

_FILTER = """\
@start@
@find_model@
@unless_judged@exec @filter@ --db "$personal"
"""
UNLESS_JUDGED = """\
# Postfix has judged the mail by the shared model, or passed it unjudged, as from a logged-in user.
[ -e "$personal" ] || exec cat
mail=$(mktemp) && cat >"$mail" && exec 3<"$mail" <"$mail" && rm "$mail" || exit
sed '/^\\r\\?$/q' <&3 | grep -q '^X-Spamfilter:' || exec cat
"""

_TRAIN = """\
@start@
# Sieve allows 10 s, and another program may hold the model for longer. So the mail joins a queue
# that is learned in order, and this script waits for that only briefly.
@find_model@
queue=$personal.queue
umask 077
mkdir -p "$queue" && cd "$queue" || exit
waiting=$(ls)
mail=$(date +%s%N).${1#--}
cat >".$mail" && mv ".$mail" "$mail" || exit

(
  # One process learns, and at most one more waits its turn.
  flock -n 8 && flock 9 && flock -u 8 || exit
  for file in *.*; do
    [ -e "$file" ] || continue
    # 75 means that the model was still locked after two minutes.
    for attempt in 1 2 3 4 5 6 7 8 9 10; do
      @train@ --db "$personal" "--${file#*.}" <"$file" 2>>.errors
      [ $? = 75 ] || break
    done
    rm "$file"
  done
) 8>.waiting 9>.learning </dev/null >/dev/null 2>&1 &

[ -n "$waiting" ] || timeout 5 sh -c 'while [ -e "$0" ]; do sleep 0.02; done' "$mail"
# Dovecot logs this.
[ ! -s .errors ] || { cat .errors >&2; : >.errors; }
"""

_RULES = """\
@start@
# Print the actions that the user's own rules would take on this mail, less those that they take on
# any mail, such as a closing `keep`. Sieve itself cannot tell a `keep` from no rule at all.
rules=$HOME/.dovecot.sieve

export PATH
work=$(mktemp -d) && cd "$work" || exit
trap 'rm -r "$work"' EXIT
cat >mail
: >empty

trace() {
  sieve-test @no_plugins@ -t - -T level=actions "$@" 2>/dev/null
}
cp "$rules" rules.sieve 2>/dev/null &&
  trace rules.sieve empty >always &&
  trace ${SENDER:+-f "$SENDER"} ${RECIPIENT:+-r "$RECIPIENT" -a "${ORIG_RECIPIENT:-$RECIPIENT}"} \\
    rules.sieve mail >here || { echo unknown; exit 0; }
grep -aE '^ *[0-9]+: (keep|fileinto|redirect|discard|e?reject) action' here | grep -avxFf always
exit 0
"""
# The trial run would otherwise let a user's script call the programs meant for these scripts.
NO_PLUGINS = {"2.3": "-o plugin/sieve_plugins=", "2.4": "-o sieve_plugins="}

_BEFORE = """\
require ["vnd.dovecot.filter", "vnd.dovecot.execute", "fileinto", "mailbox", "variables"];

# If the filter fails, the mail is unchanged and its headers are not to be trusted.
# Spam that none of the user's rules is about is filed here, so that it gets no vacation reply.
if allof (
  filter "spamfilter-filter",
  header :matches "X-Spamfilter" "spam;*",
  execute :pipe :output "actions" "spamfilter-rules",
  string :is "${actions}" ""
) {
  fileinto :create "@junk@";
}
"""

_AFTER = """\
require ["vnd.dovecot.filter", "vnd.dovecot.execute", "fileinto", "mailbox", "variables"];

# The user's rules have left this mail for the inbox. Filtering again shows that the header is ours.
if allof (
  header :matches "X-Spamfilter" "spam;*",
  filter "spamfilter-filter",
  header :matches "X-Spamfilter" "spam;*"
) {
  if not allof (
    execute :pipe :output "actions" "spamfilter-rules",
    string :contains "${actions}" "keep"
  ) {
    fileinto :create "@junk@";
  }
}
"""

_LEARN = """\
require ["vnd.dovecot.pipe", "vnd.dovecot.imapsieve", "imapsieve", "environment",
  "copy", "regex", "variables"];

set "junk" "(^|[./])(@junk_names@)([./]|$)";
set "ham" "(^|[./])(@ham_names@)$";
set "trash" "(^|[./])(@trash_names@)([./]|$)";

if environment :matches "imap.mailbox" "*" { set :lower "to" "${1}"; }
if allof (environment :is "imap.cause" "COPY",
          environment :matches "vnd.dovecot.mailbox-from" "*") {
  set :lower "from" "${1}";
}

if string :regex "${to}" "${trash}" {
  # Deleting spam does not make it ham.
  stop;
}
if allof (environment :is "imap.cause" "APPEND", header :matches "X-Spamfilter" "spam;*") {
  # A sync or a migration is uploading the filter's own verdict.
  stop;
}
if string :regex "${to}" "${ham}" {
  pipe :copy "spamfilter-train" ["--ham"];
} elsif string :regex "${to}" "${junk}" {
  if not string :regex "${from}" "${junk}" {
    pipe :copy "spamfilter-train" ["--spam"];
  }
} elsif string :regex "${from}" "${junk}" {
  pipe :copy "spamfilter-train" ["--ham"];
}
"""

SCRIPTS = {
    "spamfilter-filter": _FILTER,
    "spamfilter-train": _TRAIN,
    "spamfilter-rules": _RULES,
    "before.sieve": _BEFORE,
    "after.sieve": _AFTER,
    "learn.sieve": _LEARN,
}

_SHOW_JUNK = """\
namespace inbox {
  mailbox "@junk_in_namespace@" {
    auto = subscribe
    special_use = \\Junk
  }
}
"""
SETTINGS = {
    "2.3": """\
# If you already set any of the plugin settings, merge the values: the last one wins.
protocol lda {
  mail_plugins = $mail_plugins sieve
}
protocol lmtp {
  mail_plugins = $mail_plugins sieve
}
protocol imap {
  mail_plugins = $mail_plugins imap_sieve
}
plugin {
  sieve_plugins = sieve_extprograms sieve_imapsieve
  sieve_global_extensions = +vnd.dovecot.filter +vnd.dovecot.pipe +vnd.dovecot.execute
  sieve_filter_bin_dir = @scripts@
  sieve_pipe_bin_dir = @scripts@
  sieve_execute_bin_dir = @scripts@
  sieve_before = @scripts@/before.sieve
  sieve_after = @scripts@/after.sieve

  imapsieve_mailbox1_name = *
  imapsieve_mailbox1_causes = COPY APPEND
  imapsieve_mailbox1_before = @scripts@/learn.sieve
}
"""
    + _SHOW_JUNK,
    "2.4": """\
protocol lda {
  mail_plugins {
    sieve = yes
  }
}
protocol lmtp {
  mail_plugins {
    sieve = yes
  }
}
protocol imap {
  mail_plugins {
    imap_sieve = yes
  }
}
sieve_plugins {
  sieve_extprograms = yes
  sieve_imapsieve = yes
}
sieve_global_extensions {
  vnd.dovecot.filter = yes
  vnd.dovecot.pipe = yes
  vnd.dovecot.execute = yes
}
sieve_filter_bin_dir = @scripts@
sieve_pipe_bin_dir = @scripts@
sieve_execute_bin_dir = @scripts@

sieve_script spamfilter-before {
  type = before
  path = @scripts@/before.sieve
}
sieve_script spamfilter-after {
  type = after
  path = @scripts@/after.sieve
}
sieve_script spamfilter-learn {
  type = before
  cause = copy append
  path = @scripts@/learn.sieve
}
"""
    + _SHOW_JUNK,
}
