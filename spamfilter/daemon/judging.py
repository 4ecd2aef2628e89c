"""Answer the verbs that ask for a verdict."""

from spamfilter.bayes.model import Model
from spamfilter.classify import explanation
from spamfilter.classify.delivery import header_value
from spamfilter.classify.verdict import Verdict, judge
from spamfilter.config import Settings
from spamfilter.daemon.log import cause
from spamfilter.daemon.models import Models
from spamfilter.daemon.points import THRESHOLD, points_for, stamped, symbol
from spamfilter.daemon.protocol import Reply, Request, success
from spamfilter.features.vectorizer import extract
from spamfilter.mail.raw import RawMessage
from spamfilter.mail.stamping import header_end

# The cause stays in the log: it can hold a path, and some clients match "yes" anywhere.
_UNJUDGED = Verdict("unsure", 0.0, "not judged; see the log of spamfilter serve")
# Exim asks in version 1.2, and cannot parse a report that comes with a length.
_REPORTS_HAVE_LENGTH_FROM = (1, 3)


def answer(request: Request, models: Models, settings: Settings) -> Reply:
    """Whatever is wrong with the model, the mail gets a verdict and goes on."""
    try:
        verdict, evidence = _judge(request, models, settings)
        problem = verdict.reason
    except Exception as error:
        verdict, evidence, problem = _UNJUDGED, {}, cause(error)
    points = points_for(verdict, settings.spam_cutoff)
    headers = [f"Spam: {verdict.verdict == 'spam'} ; {points:.1f} / {THRESHOLD}"]
    body = _body(request, verdict, points, evidence)
    if request.verb in ("PROCESS", "HEADERS") or (
        request.verb != "CHECK" and request.version >= _REPORTS_HAVE_LENGTH_FROM
    ):
        headers.insert(0, f"Content-length: {len(body)}")
    outcome = f"{verdict.verdict} {points:.1f}"
    return Reply(success(headers, body), f"{outcome} ({problem})" if problem else outcome)


def _judge(
    request: Request, models: Models, settings: Settings
) -> tuple[Verdict, dict[str, float]]:
    """The verdict and, if a report is due, the log odds from each part of the message."""
    features = extract(RawMessage(request.message))

    def judge_and_explain(model: Model) -> tuple[Verdict, dict[str, float]]:
        verdict = judge(features, model, settings)
        if verdict.reason or not _report_is_due(request, verdict):
            return verdict, {}
        return verdict, explanation.by_field(explanation.explain(features, model))

    return models.reader_for(request.headers.get("user", "")).read(judge_and_explain, [features])


def _report_is_due(request: Request, verdict: Verdict) -> bool:
    return request.verb == "REPORT" or (
        request.verb == "REPORT_IFSPAM" and verdict.verdict == "spam"
    )


def _body(request: Request, verdict: Verdict, points: float, evidence: dict[str, float]) -> bytes:
    if request.verb == "PROCESS":
        return stamped(request.message, verdict, points)
    if request.verb == "HEADERS":
        return stamped(_header_with_blank_line(request.message), verdict, points)
    if request.verb == "SYMBOLS":
        return symbol(verdict).encode()
    return _report(verdict, evidence) if _report_is_due(request, verdict) else b""


def _header_with_blank_line(message: bytes) -> bytes:
    end = message.find(b"\n", header_end(message))
    return message if end < 0 else message[: end + 1]


def _report(verdict: Verdict, evidence: dict[str, float]) -> bytes:
    """Names no tokens: servers copy a report into headers and into replies to the sender."""
    lines = [f"{log_odds:+6.1f} {field}\n" for field, log_odds in evidence.items()]
    return "".join((f"spamfilter: {header_value(verdict)}\n", *lines)).encode()
