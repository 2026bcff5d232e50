"""Bytes to a parsed mail. No input makes it raise."""

import re
from email.message import Message

from cases.holds import Hold
from cases.model import Mail
from mail.reading.addressing import Ours, read_parties
from mail.reading.attachments import carrying_the_point
from mail.reading.automated import Verdict, judge
from mail.reading.body import Body, read_body
from mail.reading.bounces import read_bounce
from mail.reading.gestures import REACTION, is_reaction, why_no_request
from mail.reading.headers import decode_words, mail_key, message_ids, read_headers
from mail.reading.mime import MAX_PARTS, PastLimit, read_parts
from mail.reading.notices import untagged, without_notices
from mail.reading.quote_marks import REPLY_SUBJECT
from mail.reading.quotes import has_words, new_text

MAX_BYTES = 50 * 1024 * 1024
MAX_NEW_TEXT = 100_000

_MAX_REFERENCES = 500


def parse_headers(raw: bytes, ours: Ours, problem: str = "") -> Mail:
    """What the headers alone say. With a `problem`, the mail is held as unreadable for that reason."""
    headers = read_headers(raw)
    mail = _from_headers(raw, headers, ours)
    return _conclude(mail, judge(headers, ours, mail.sender), problem)


def parse_mail(raw: bytes, ours: Ours) -> Mail:
    if len(raw) > MAX_BYTES:
        return parse_headers(raw, ours, f"It is larger than {MAX_BYTES // 2**20} MB.")
    try:
        return _parse(raw, ours)
    except PastLimit as limit:
        return parse_headers(raw, ours, str(limit))
    except Exception as error:  # a mail that trips a decoder must reach a person, and not stop the intake
        return parse_headers(raw, ours, f"Its structure is broken ({type(error).__name__}).")


def _parse(raw: bytes, ours: Ours) -> Mail:
    root = read_parts(raw)
    body = read_body(root)
    mail = _from_headers(raw, root.headers, ours)
    whole = body.text
    subject = untagged(mail.subject)
    own = new_text(whole, subject, in_thread=bool(mail.references))
    text = own
    if body.forwarded and not has_words(own):
        text = new_text("\n\n".join([own, *body.forwarded])[: 2 * MAX_NEW_TEXT], "Fwd:", in_thread=False)
    mail.text = text[:MAX_NEW_TEXT]
    mail.attachments = [file.name for file in body.attachments[:MAX_PARTS]]

    part_types = frozenset(part.type for part in root.walk(into_messages=False))
    bare = without_notices(own[:MAX_NEW_TEXT])
    verdict = judge(root.headers, ours, mail.sender, bare, part_types)
    is_reply = bool(mail.references or REPLY_SUBJECT.match(subject))
    if not verdict.because and is_reaction(root, bare, is_reply=is_reply) and not _has_files(body):
        verdict = Verdict("notice", REACTION)
    elif instead := why_no_request(root, subject, bare):
        mail.holds[Hold.NO_REQUEST.value] = instead
    if verdict.kind == "bounce":
        mail.undelivered, mail.bounce_detail = read_bounce(root, mail.subject, whole)

    if names := carrying_the_point(body.attachments[:MAX_PARTS], subject, bare):
        mail.holds[Hold.ATTACHMENT.value] = f"Open {', '.join(names[:5])}{' and the others' * (len(names) > 5)}."
    problem = body.problem
    if len(text) > MAX_NEW_TEXT:
        problem = problem or f"Its text is longer than {MAX_NEW_TEXT:,} characters."
    elif not has_words(text) and not names and not _says_something(subject):
        problem = problem or "It has no text."
    return _conclude(mail, verdict, problem)


def _has_files(body: Body) -> bool:
    return any(not file.embedded and "reaction" not in file.type for file in body.attachments)


def _says_something(subject: str) -> bool:
    """A whole question can stand in the subject. A reply's subject is old, and a word or two is only a topic."""
    if re.match(r"\w{1,4} ?[:：]", subject) and not subject.endswith(("?", "？")):
        return False
    words = len(subject.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", subject)) // 2
    return words >= (2 if subject.endswith(("?", "？", "؟")) else 4)


def _from_headers(raw: bytes, headers: Message, ours: Ours) -> Mail:
    parties = read_parties(headers, ours)
    references = list(dict.fromkeys(message_ids(headers, "References") + message_ids(headers, "In-Reply-To")))
    del references[1:-_MAX_REFERENCES]
    return Mail(
        key=mail_key(raw),
        sender=parties.sender,
        sender_name=parties.sender_name,
        customer=parties.customer,
        reply_to=parties.reply_to,
        to=parties.to,
        cc=parties.cc,
        copies=parties.copies,
        subject=decode_words(headers.get("Subject", "")[:4000]),
        date=decode_words(headers.get("Date", "")[:100]),
        message_id=next(iter(message_ids(headers, "Message-ID")), ""),
        references=references,
        holds=parties.holds,
    )


def _conclude(mail: Mail, verdict: Verdict, problem: str) -> Mail:
    mail.kind, mail.automated_because = verdict.kind, verdict.because
    if verdict.doubt:
        mail.holds[Hold.NO_AUTO_REPLY.value] = verdict.doubt
    if problem:
        mail.holds[Hold.UNREADABLE.value] = problem
    return mail
