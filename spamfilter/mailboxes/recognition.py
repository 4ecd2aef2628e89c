"""Tells mail from other files, by their first bytes and their names."""

import codecs
import re

HEAD_SIZE = 4096
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

USE_IMAP = "read the account over IMAP instead"
_UNPACK = "unpack it and name what was in it"
_DECRYPT = "it is encrypted; decrypt it first"
# Formats that may hold mail and are not read: their first bytes, the cause and the way round.
_CLOSED_FORMATS = {
    rb"PK\x03\x04": f"it is a zip archive; {_UNPACK}",
    rb"7z\xbc\xaf|Rar!\x1a": f"it is a 7z or RAR archive; {_UNPACK}",
    rb".{99}\0.{157}ustar[\0 ]": f"it is a tar archive; {_UNPACK}",
    rb"!BDN": f"it is an Outlook data file; convert it with readpst, or {USE_IMAP}",
    rb"\xd0\xcf\x11\xe0": f"it is an Outlook or Office file; save mail as .eml, or {USE_IMAP}",
    rb"\xcf\xad\x12\xfe": "it is an Outlook Express folder; convert it with undbx",
    rb"\d [MC][0-9a-f]+ [ \w]*\n\x01\x02": (
        f"it is in Dovecot's dbox format; copy it to a Maildir with doveadm backup, or {USE_IMAP}"
    ),
    rb"CRYPTED\x03": f"Dovecot has encrypted it; {USE_IMAP}",
    rb"Dovecot-LZ4": f"Dovecot has compressed it with LZ4; {USE_IMAP}",
    rb"\x04\x22\x4d\x18|\x1f\x9d|LZIP\x01": "it is an LZ4, lzip or .Z file; unpack it first",
    rb"age-encryption\.org/|Salted__|\s*-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED)": _DECRYPT,
}

_FIRST_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From .*\n)*[!-9;-~]+[ \t]*:")
_MAIL_FIELD = re.compile(
    rb"(?:^|\xbf|\r)(from|to|subject|date|received|return-path|delivered-to|message-id"
    rb"|content-type|mime-version|dkim-signature|arc-seal|x-[a-z-]{1,40})[ \t]*:",
    re.IGNORECASE | re.MULTILINE,
)
# A line of a filter's dump: a token and its counts. Tokens such as `to:ana` look like fields.
_COUNTED_WORD = re.compile(rb"\S+(?:[ \t]\d+){2,3}\r?$", re.MULTILINE)
# The patterns below are left for `re` to compile on first use, since most runs never need them.
_LISTED_WORD = (
    rb"[A-Za-z'\xc3-\xd1\x80-\xbf-]{1,40}|\S+(?:[ \t,;]+[\d.]+)+|[vts]\t\w+\t\S+(?:\t.*| #.*)?"
)
_CONTROL = rb"[\x01-\x08\x10-\x19\x1c-\x1f]"
_BOOKKEEPING = (
    r"(?i)(readme|(.*-)?licen[cs]e|copying|dovecot|courier|cyrus\.|\.|folders\.db).*"
    r"|index|labels(\.json)?|cmds|makefile|subscriptions|maildir(size|folder)"
    r"|context|table_of_contents|desktop\.ini"
    r"|.*\.(msf|dat|lock|sieve|svbin|plist|emlxpart|cmeta|ibex\.index.*|metadata\.json)"
    r"|filterlog\.html|junklog\.html"
)
_DATA_NAME = r"(?i).*\.(csv|tsv|jsonl?|xml|toml|ya?ml|db|sqlite3?|vcf|ics|pdf|rtf)"
_DOCUMENT_NAME = r"(?i).*\.(md|html?|log|conf|ini|py|sh|png|jpe?g|gif|(doc|xls|ppt)x?|od[tsp])|.*rc"


class NotMail(OSError):
    """A file holds something other than mail."""


class ClosedFormat(OSError):
    """A file may hold mail, in a format that is not read."""


def mail_fields(head: bytes) -> set[bytes]:
    """Return the names, in lower case, of the usual mail fields in a header."""
    return {name.lower() for name in _MAIL_FIELD.findall(head)}


def has_mail_header(head: bytes, name: str = "") -> bool:
    """Tell a message with a header from bare text, and raise an error if this is neither."""
    is_message = bool(_FIRST_FIELD.match(head) and _MAIL_FIELD.search(head))
    if is_message and b"\0" not in head and not _COUNTED_WORD.match(head):
        return True
    for signature, cause in _CLOSED_FORMATS.items():
        if re.match(signature, head, re.DOTALL):
            raise ClosedFormat(cause)
    narrow = head.replace(b"\0", b"").lstrip(b"\xff\xfe")  # UTF-16, as far as it is ASCII.
    is_message = bool(_FIRST_FIELD.match(narrow) and _MAIL_FIELD.search(narrow))
    if (not is_message or _COUNTED_WORD.match(narrow)) and _is_word_list(narrow):
        raise NotMail("it is a word list, not mail; give the mail that it was made from")
    if is_message:
        return True
    is_binary = b"\0" in head or len(re.findall(_CONTROL, head)) > 1 + len(head) // 50
    if is_binary and not head.startswith(UTF16_MARKS):
        raise NotMail(f"it is binary data, not mail; if it is a mail store, {USE_IMAP}")
    if re.fullmatch(_DATA_NAME, name) or head.startswith(b"%PDF-"):
        raise NotMail("it is a document or data file, not mail; save messages as .eml or mbox")
    return False


def _is_word_list(head: bytes) -> bool:
    lines = [line for line in map(bytes.strip, head.splitlines()) if line]
    listed = sum(re.fullmatch(_LISTED_WORD, line) is not None for line in lines)
    counted = sum(_COUNTED_WORD.match(line) is not None for line in lines)
    return listed >= max(5, 0.9 * len(lines)) or counted == len(lines) > 1


def is_bookkeeping(name: str) -> bool:
    """Tell whether a name is one that mail programs or corpora give their own files."""
    return re.fullmatch(_BOOKKEEPING, name) is not None


def is_document(name: str) -> bool:
    """Tell whether a name says that a file without a header is no message and no mail store."""
    return bool(re.fullmatch(_DOCUMENT_NAME, name) or re.fullmatch(_DATA_NAME, name))
