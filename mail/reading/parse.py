"""Bytes to a parsed mail. No input makes it raise."""

import re
from email.message import Message

from cases.holds import Hold
from cases.model import Mail
from mail.reading.addressing import Ours, read_parties
from mail.reading.attachments import carrying_the_point
from mail.reading.automated import FROM_OUR_ADDRESS, Verdict, judge
from mail.reading.body import Body, read_body
from mail.reading.bounces import read_bounce
from mail.reading.forwards import Original, original_in
from mail.reading.gestures import REACTION, is_reaction, why_no_request
from mail.reading.headers import decode_words, mail_key, message_ids, read_headers
from mail.reading.mime import MAX_PARTS, Part, PastLimit, read_parts
from mail.reading.notices import untagged, without_notices
from mail.reading.quote_marks import FORWARD_SUBJECT, REPLY_SUBJECT
from mail.reading.quotes import has_words, new_text, quotes_a_mail_by

MAX_BYTES = 50 * 1024 * 1024
MAX_NEW_TEXT = 100_000

_MAX_REFERENCES = 500
_MAX_PREFIXES = 20
_SHORTEST_NOTICE = 15  # characters; a shorter one could stand in any mail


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

    part_types = frozenset(part.type for part in root.walk(into_messages=False))
    bare = without_notices(own[:MAX_NEW_TEXT])
    verdict = judge(root.headers, ours, mail.sender, bare, part_types)
    if _answers_us(mail, whole, own, ours):
        mail.holds[Hold.WROTE_BACK.value] = "It quotes a mail of ours."
    original = original_in(root, body, subject, own, ours) if _may_be_a_forward(root, mail, verdict, ours) else None
    # A mail to the very person whom it quotes is an answer, unless its subject says otherwise.
    if original and (original.address not in mail.to or FORWARD_SUBJECT.match(subject)):
        _hand_to_its_author(mail, original, ours)
        subject, verdict = untagged(mail.subject), Verdict(doubt=verdict.doubt)
        body = Body(attachments=original.attachments, problem=body.problem or original.problem)
        text = new_text(original.text, subject, in_thread=False)
        bare = without_notices(text[:MAX_NEW_TEXT])
    elif not verdict.because and is_reaction(root, bare, is_reply=mail.replying) and not _has_files(body):
        verdict = Verdict("notice", REACTION)
    elif instead := why_no_request(root, subject, bare):
        mail.holds[Hold.NO_REQUEST.value] = instead
    mail.text = text[:MAX_NEW_TEXT]
    mail.attachments = [file.name for file in body.attachments[:MAX_PARTS]]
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


def _answers_us(mail: Mail, whole: str, own: str, ours: Ours) -> bool:
    """By what it quotes, since a client may drop the thread headers and a relay may replace our Message-ID."""
    texts = (whole[:MAX_NEW_TEXT], ours.automatic_notice, *ours.translated_notices)
    words, *notices = ("".join(text.replace(">", "").split()) for text in texts)
    has_notice = any(len(notice) >= _SHORTEST_NOTICE and notice in words for notice in notices)
    return has_notice or quotes_a_mail_by(whole, own, ours.owns)


def _may_be_a_forward(root: Part, mail: Mail, verdict: Verdict, ours: Ours) -> bool:
    to_us = any(map(ours.owns, mail.to))
    if verdict.kind == "own":  # somebody forwarded it from this very address
        return to_us and "X-Triage-Reply" not in root.headers and bool(FORWARD_SUBJECT.match(untagged(mail.subject)))
    for_the_team = to_us or not any(map(ours.is_outsider, mail.to))
    return Hold.COLLEAGUE in mail.holds and not verdict.because and for_the_team


def _hand_to_its_author(mail: Mail, original: Original, ours: Ours) -> None:
    mail.forwarded_by, mail.note = mail.sender, original.note
    mail.sender = mail.customer = mail.reply_to = original.address
    mail.sender_name, mail.authentic = original.name, False
    mail.subject = original.subject or FORWARD_SUBJECT.sub("", untagged(mail.subject), count=1).strip()
    mail.topic, mail.references = topic_of(mail.subject), original.ids or mail.references
    copies = [*filter(ours.is_colleague, [mail.forwarded_by]), *mail.copies]
    mail.copies = [address for address in dict.fromkeys(copies) if address != original.address]
    for hold in (Hold.COLLEAGUE, Hold.ONLY_COPIED, Hold.NO_ADDRESS, Hold.REPLY_TO_DIFFERS, Hold.NO_REQUEST):
        mail.holds.pop(hold, None)
    mail.holds[Hold.FORWARDED.value] = f"It came from {mail.forwarded_by}, and the reply would go to {mail.reply_to}."


def topic_of(subject: str) -> str:
    """A tag in brackets stays, since it may be an order's number."""
    subject = untagged(subject)
    for _ in range(_MAX_PREFIXES):
        if not (prefix := REPLY_SUBJECT.match(subject) or FORWARD_SUBJECT.match(subject)):
            break
        subject = subject[: prefix.start(1)] + subject[prefix.end() :].lstrip()
    return " ".join(subject.casefold().split())[:200]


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
    subject = decode_words(headers.get("Subject", "")[:4000])
    if Hold.COLLEAGUE in parties.holds and (outsider := next(filter(ours.is_outsider, parties.to), "")):
        parties.holds[Hold.NO_REQUEST.value] = f"A colleague wrote it to {outsider}."
    return Mail(
        key=mail_key(raw),
        sender=parties.sender,
        sender_name=parties.sender_name,
        customer=parties.customer,
        reply_to=parties.reply_to,
        to=parties.to,
        cc=parties.cc,
        copies=parties.copies,
        authentic=parties.authentic,
        subject=subject,
        topic=topic_of(subject),
        replying=bool(references or REPLY_SUBJECT.match(untagged(subject))),
        date=decode_words(headers.get("Date", "")[:100]),
        message_id=next(iter(message_ids(headers, "Message-ID")), ""),
        references=references,
        holds=parties.holds,
    )


def _conclude(mail: Mail, verdict: Verdict, problem: str) -> Mail:
    mail.kind, mail.automated_because = verdict.kind, verdict.because
    if verdict.because == FROM_OUR_ADDRESS and mail.replying:  # a colleague may send as the mailbox, with it in copy
        mail.holds[Hold.COLLEAGUE.value] = ""
    if verdict.doubt:
        mail.holds[Hold.NO_AUTO_REPLY.value] = verdict.doubt
    if problem:
        mail.holds[Hold.UNREADABLE.value] = problem
    return mail
