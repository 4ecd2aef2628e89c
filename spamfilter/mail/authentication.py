"""What the receiving server found out about the sender, from its Authentication-Results fields.

A sender can write such fields too. The server's own are told apart by where they stand among the
Received fields, and by the server's name in them (RFC 8601, sections 4.1 and 5).
"""

import re
from itertools import islice
from typing import NamedTuple

from spamfilter.mail import headers
from spamfilter.mail.headers import Fields
from spamfilter.mail.links import site

METHODS = ("spf", "dkim", "dmarc")
_MAX_FIELDS = 12
_MAX_LENGTH = 4000
_MAX_HOPS = 20
_FAILURES = ("fail", "hardfail", "softfail")
# Below any of these lies what the sender or an earlier relay wrote.
_EARLIER_FIELDS = frozenset(("received", "from", "to", "subject", "date", "message-id"))

_SERVER = re.compile(r'[\s"]*+([\w.-]{0,253}\w)')
# These match a Received field in lower case, with a single space before each word.
_FROM_HOST = r" from (\S++)(?: \(([\w.-]++) \[)?"
_BY_HOST = r" by ([\w.-]*\w)(.*)"
_WITHIN_SERVER = r" with (?:(?:utf8)?lmtp|local|pop3|imap|spamassassin)"
_PRIVATE_ADDRESS = (
    r"[\[(](?<!helo[= ].)(?:ipv6:)?(?:::ffff:)?"
    r"(?:127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1\b|f[cd][0-9a-f]{2}:)[\w.:]*+[\])]"
)
_RESULT = r"(?a);\s*+(spf|dkim|dmarc)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z]{1,10})\b([^;]*+)"
_DOMAIN = r"(?a)\s(?:header\.(?:d|i|from)|smtp\.mailfrom)\s*+=\s*+(?:\S*@)?([\w.-]*\w)"


class Result(NamedTuple):
    """One check, such as `dkim`, `pass`, `example.org`. The domain is "" if it is not given."""

    method: str
    outcome: str
    domain: str


def entry_hop(fields: Fields, keys: list[str]) -> tuple[int | None, set[str]]:
    """Find the Received field with which the mail came in from outside.

    Return its position, if there is one, and the sites of the servers from there on up.
    """
    sites = set()
    hops = (position for position, key in enumerate(keys) if key == "received")
    for count, position in enumerate(hops):
        hop = " " + " ".join(fields[position][1][:_MAX_LENGTH].lower().split())
        by = re.search(_BY_HOST, hop)
        if by:
            sites.add(site(by[1]))
        if count == _MAX_HOPS or _is_from_outside(hop, by):
            return position, sites
    return None, sites


def _is_from_outside(hop: str, by: re.Match[str] | None) -> bool:
    origin = re.match(_FROM_HOST, hop)
    if not origin or (by and re.search(_WITHIN_SERVER, by[2])):
        return False
    # The client chooses the first name. What follows it in brackets is the server's finding.
    if re.search(_PRIVATE_ADDRESS, hop[origin.end(1) : by.start() if by else None]):
        return False
    host = (origin[2] or origin[1]).rstrip(".")
    return not by or site(host) != site(by[1])


def results(fields: Fields, keys: list[str]) -> list[Result]:
    """Return the receiving server's results, given all fields and their names in lower case."""
    if "authentication-results" not in keys:
        return []
    positions = (at for at, key in enumerate(keys) if key == "authentication-results")
    reports = [(at, _server(fields[at][1])) for at in islice(positions, _MAX_FIELDS)]
    entry, sites = entry_hop(fields, keys)
    if entry is None:
        entry = max((at for at, key in enumerate(keys) if key == "received"), default=-1)
    if entry < 0:  # With no Received field, the topmost report names the server.
        sites, start, end = {reports[0][1]}, 0, len(keys)
    elif reports[0][0] < entry:
        start, end = 0, entry
    else:  # Some servers write their results just below their Received field.
        earlier = (at for at in range(entry + 1, len(keys)) if keys[at] in _EARLIER_FIELDS)
        start, end = entry, next(earlier, len(keys))

    found: list[Result] = []
    for at, server in reports:
        if at > entry and server not in sites:
            continue
        reported = _parse(fields[at][1])
        if not start <= at < end:
            # It may be forged, but no sender forges a failure.
            reported = [result for result in reported if result.outcome in _FAILURES]
        # Where the sender could have written it, a field cannot overrule a higher one.
        settled = {result.method for result in found} if at > entry else set()
        found += [result for result in reported if result.method not in settled]
    return found


def _server(value: str) -> str:
    """Return the site of the server that a field names as its author."""
    if value.startswith("("):
        value = headers.without_comments(value[:_MAX_LENGTH])
    name = _SERVER.match(value)
    return site(name[1].lower()) if name else ""


def _parse(value: str) -> list[Result]:
    value = headers.without_comments(value[:_MAX_LENGTH]).lower()
    if '"' in value:  # Quoted text may come from the sender, and must not pass for a result.
        value = re.sub(rf'"({headers.QUOTED_TEXT})"?', _as_one_word, value)
    found = []
    # Microsoft's servers leave out their name, and start with a result.
    for method, outcome, properties in re.findall(_RESULT, f";{value}"):
        domain = re.search(_DOMAIN, properties)
        found.append(Result(method, outcome, domain[1] if domain else ""))
    return found


def _as_one_word(quoted: re.Match[str]) -> str:
    return "".join(quoted[1].replace(";", "").split())


def is_failure(found: list[Result], domain: str) -> bool:
    """Tell whether results show that mail does not come from the domain in its From field.

    A pass counts only for that domain. Without a failed check nothing is shown either way.
    """
    own = [one for one in found if _is_aligned(one.domain, domain)]
    if any(one.method == "dmarc" and one.outcome == "fail" for one in found):
        return True
    if any(one.outcome == "pass" for one in own) or Result("dmarc", "pass", "") in found:
        return False
    failed = {one.method for one in found if one.outcome in _FAILURES}
    # A mailing list breaks signatures, but passes SPF for its own domain.
    is_relayed = any(one.method == "spf" and one.outcome == "pass" for one in found)
    return "spf" in failed or ("dkim" in failed and not is_relayed)


def _is_aligned(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return "." in shorter and f".{longer}".endswith(f".{shorter}")
