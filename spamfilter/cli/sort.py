"""The `sort` command, and the parts of it that `review` shares."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import NamedTuple

import click

from spamfilter import config
from spamfilter.classify.verdict import untrained_reason
from spamfilter.cli import accounts, console, options, train
from spamfilter.config import Settings
from spamfilter.errors import SpamfilterError, UsageError
from spamfilter.mailboxes import Folder, FolderNames
from spamfilter.sorting import maildir_account
from spamfilter.sorting.account import Account, MayMove
from spamfilter.sorting.sorter import Mail, Sorter, Step, account_lock, is_unread, is_untouched
from spamfilter.sorting.watch import watch
from spamfilter.store.moves import Moves
from spamfilter.store.opening import open_scratch_copy, open_writer
from spamfilter.terminal import coloured, complain, local_time, printable, to_json
from spamfilter.training import bulk

mailboxes_argument = click.argument(
    "mailboxes", nargs=-1, type=click.Path(readable=False), metavar="[MAILBOX]..."
)
_SENDER_WIDTH, _SUBJECT_WIDTH = 80, 120


class _Request(NamedTuple):
    settings: Settings
    may_move: MayMove
    dry_run: bool
    as_json: bool
    quiet: bool


@click.command(short_help="Learn from a mailbox, and move new spam out of its inbox.")
@click.option("--dry-run", is_flag=True, help="Show what would be moved, but change nothing.")
@click.option("--undo", is_flag=True, help="Put back the mail that the last run moved.")
@click.option("--watch", "keep_going", is_flag=True, help="Keep sorting as mail arrives.")
@click.option("--include-read", is_flag=True, help="Also move spam that has been read.")
@accounts.folder_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@click.option("-q", "--quiet", is_flag=True, help="Print only errors.")
@accounts.imap_options
@options.location_options
@mailboxes_argument
def command(
    dry_run: bool,
    undo: bool,
    keep_going: bool,
    include_read: bool,
    as_json: bool,
    quiet: bool,
    mailboxes: tuple[str, ...],
) -> int:
    """Learn from a mailbox as train does, then move new spam from its inbox to its spam folder.

    MAILBOX is a Maildir, an mbsync or offlineimap tree, an IMAP URL, or the name of an account in
    the settings. Without one, all the accounts in the settings are sorted.

    Only unread mail is moved, and never mail that you have answered, flagged or rescued. Nothing
    is deleted, edited or marked read. To correct a mistake, move the message in your mail program.

    \b
    Examples:
      spamfilter sort --dry-run ~/Maildir
      spamfilter sort imaps://ana@mail.example.org --password-command 'pass show mail'
      spamfilter sort --watch
    """
    if keep_going and (undo or dry_run):
        raise UsageError("--watch does not go with --undo or --dry-run")
    settings = options.load_settings()
    may_move = is_untouched if include_read else is_unread
    request = _Request(settings, may_move, dry_run, as_json, quiet)
    found, status = find_accounts(mailboxes, settings)
    if keep_going:
        return _watch_all(found, request) or status
    if undo:
        return _undo_all(found, request) or status
    return for_each(found, partial(_sort, request=request, run=_new_run())) or status


def find_accounts(arguments: Sequence[str], settings: Settings) -> tuple[list[Account], int]:
    """Return the accounts that can be used, and the exit status for any that cannot."""
    arguments = arguments or list(config.accounts(settings))
    if not arguments:
        raise UsageError(
            "name a mailbox, such as ~/Maildir or imaps://USER@HOST, or put one in the settings"
        )
    found: dict[str, Account] = {}
    status = os.EX_OK
    for argument in arguments:
        try:
            for account in _accounts_of(accounts.resolve(argument, settings), settings):
                found.setdefault(account.inbox, account)
        except SpamfilterError as error:
            complain(str(error))
            status = status or error.exit_code
    return list(found.values()), status


def _accounts_of(mailbox: accounts.Mailbox, settings: Settings) -> Sequence[Account]:
    names = FolderNames.from_settings(settings)
    folders = mailbox.junk_folder, mailbox.unsure_folder
    if not accounts.is_url(mailbox.mailbox):
        return maildir_account.accounts_at(mailbox.mailbox, names, *folders)
    from spamfilter.sorting.imap_account import ImapAccount

    return [ImapAccount(mailbox.login(), names, accounts.newest(), *folders)]


def for_each(found: Sequence[Account], work: Callable[[Account], int]) -> int:
    """Work on the accounts in turn, also after one fails. Return the first bad exit status."""
    statuses = []
    for account in found:
        try:
            with closing(account):
                statuses.append(work(account))
        except SpamfilterError as error:
            complain(str(error))
            statuses.append(error.exit_code)
    return next(filter(None, statuses), os.EX_OK)


@contextmanager
def open_sorter(
    account: Account, settings: Settings, may_move: MayMove = is_unread, *, dry_run: bool = False
) -> Iterator[Sorter]:
    """Open the model and lock the account. A dry run gets a copy of the model in memory."""
    with ExitStack() as stack:
        writer = stack.enter_context((open_scratch_copy if dry_run else open_writer)(settings.db))
        if not dry_run:
            stack.enter_context(account_lock(settings.db, account))
        yield Sorter(account, writer, settings, may_move)


def learn(sorter: Sorter, *, quiet: bool = False) -> tuple[list[Folder], bulk.Report]:
    """List the account's mail and train on it, with notes and a progress bar unless `quiet`."""
    scan = sorter.account.scan(sorter.trainer.history.marks_by_key)
    sorter.problems += scan.problems
    for note in () if quiet else scan.notes:
        complain(note)
    train_on = bulk.train if quiet else train.train
    if old_mail := sorter.without_new_mail(scan.folders):
        train_on(sorter.trainer, old_mail, sorter.settings, [])
    return scan.folders, train_on(sorter.trainer, scan.folders, sorter.settings, sorter.problems)


def _new_run() -> int:
    return time.time_ns() // 1_000_000


def _sort(account: Account, request: _Request, run: int, *, is_first_pass: bool = True) -> int:
    is_chatty = is_first_pass and not request.quiet
    with open_sorter(
        account, request.settings, request.may_move, dry_run=request.dry_run
    ) as sorter:
        if not request.dry_run:
            run = sorter.finish_interrupted() or run
        _, report = learn(sorter, quiet=not is_chatty)
        moved = _carry_out(sorter, sorter.plan(report.waiting), "sort", run, request)
        if is_chatty and (reason := untrained_reason(sorter.trainer.model)):
            complain(f"no verdicts yet: {reason}")
        elif is_chatty and os.isatty(2):
            ham, spam = sorter.trainer.model.messages
            outcome = f"{moved} to move" if request.dry_run else f"{moved} moved"
            complain(f"{account.name}: {outcome}; the model has {ham} ham and {spam} spam")
        return console.report_problems(sorter.problems)


def _undo_all(found: Sequence[Account], request: _Request) -> int:
    last_run = 0
    if os.path.exists(request.settings.db):
        with (open_scratch_copy if request.dry_run else open_writer)(request.settings.db) as writer:
            last_run = max((Moves(writer, one.inbox).last_run() for one in found), default=0)
    moved = []

    def undo(account: Account) -> int:
        with open_sorter(account, request.settings, dry_run=request.dry_run) as sorter:
            if not request.dry_run:
                sorter.finish_interrupted()
            if not sorter.moves.of_run(last_run):
                return os.EX_OK
            steps = sorter.plan_undo(last_run, learn(sorter, quiet=True)[0])
            moved.append(_carry_out(sorter, steps, "undo", last_run, request))
            learn(sorter, quiet=True)  # This takes back what the moves had taught.
            return console.report_problems(sorter.problems)

    status = for_each(found, undo) if last_run else os.EX_OK
    if not (status or any(moved) or request.quiet):
        complain("there is nothing to undo")
    return status


def _carry_out(sorter: Sorter, steps: list[Step], kind: str, run: int, request: _Request) -> int:
    """Make and print the moves, and return their number."""
    count = 0
    for mail, destination in steps if request.dry_run else sorter.carry_out(steps, kind, run):
        count += 1
        folder = sorter.account.folder_name(destination)
        if request.quiet:
            continue
        if request.as_json:
            facts = {"destination": folder, "dry_run": request.dry_run}
            click.echo(to_json(as_dict(sorter.account, mail) | facts))
        else:
            verb = "Would move" if request.dry_run else "Moved"
            click.echo(f"{verb} to {printable(folder)}: {as_line(mail)}")
    return count


def as_line(mail: Mail) -> str:
    probability = coloured(f"{mail.verdict.probability:.4f}", mail.verdict.verdict)
    sender, subject = mail.sender[:_SENDER_WIDTH], mail.subject[:_SUBJECT_WIDTH]
    return f"{probability}  {sender or '(no sender)'}  {subject or '(no subject)'}"


def as_dict(account: Account, mail: Mail) -> dict[str, object]:
    return {
        "account": account.name,
        "source": mail.source.name,
        "folder": account.folder_name(mail.folder),
        "date": local_time(mail.date),
        "sender": mail.sender,
        "subject": mail.subject,
        **mail.verdict.as_dict(),
    }


def _watch_all(found: Sequence[Account], request: _Request) -> int:
    """Give each account a thread, so that a server that hangs holds up no other."""
    statuses = []

    def keep_sorting(account: Account) -> int:
        passes = itertools.count()

        def sort() -> None:
            _sort(account, request, _new_run(), is_first_pass=not next(passes))

        watch(account, sort, complain)

    if len(found) <= 1:
        return for_each(found, keep_sorting)
    # It is not safe for a process with threads to fork workers.
    request = request._replace(settings=request.settings.replace(workers=1))
    for account in found:
        account.ask_for_secret()

    def in_thread(account: Account) -> None:
        statuses.append(for_each([account], keep_sorting))

    threads = [threading.Thread(target=in_thread, args=[one], daemon=True) for one in found]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return statuses[0] if statuses else os.EX_SOFTWARE
