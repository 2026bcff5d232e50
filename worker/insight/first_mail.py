"""What a case was about and what became of it, whatever its customer wrote later.

A case's fields describe its newest mail, so this reads the audit trail. Release 0.1 kept intents only in its words.
"""

import re
from typing import get_args

from cases.events import Happened
from cases.holds import Hold
from cases.model import SYSTEM, Case, Event, Intent, Mail, Request, Status

OUTCOMES = ("sent automatically", "held", "ignored", "answered from a mail client", "in progress")
_FROM_A_CLIENT = (Happened.HANDLE, Happened.ALSO_ANSWERED)
_ANSWERS = (Happened.SENT, Happened.CONFIRM, *_FROM_A_CLIENT)

Question = tuple[str, str]  # its subject and text


def outcome_of(case: Case) -> str:
    """By who answered first."""
    if case.replies and case.replies[0].by == SYSTEM and case.replies[0].state == "sent":
        return "sent automatically"
    if case.status is Status.IGNORED:
        return "ignored"
    first = next((event.kind for event in case.events if event.kind in _ANSWERS), None)
    if first in _FROM_A_CLIENT or (first is None and case.status is Status.HANDLED):
        return "answered from a mail client"
    return "held" if case.holds or case.needs_person or case.decision or case.replies else "in progress"


def intent_of(case: Case) -> str | None:
    """A reviewer's later correction counts, unless it is of an intent that a follow-up brought."""
    first: str | None = None
    current: str | None = None
    followed_up = False
    for event in case.events:
        if event.kind == Happened.FOLLOW_UP and not followed_up:
            first = current = event.intent or current
            followed_up = first is not None
        elif event.kind in (Happened.CLASSIFIED, Happened.CORRECTED) and (intent := _intent_in(event)):
            if event.kind == Happened.CORRECTED and current == first:
                first = intent
            current = intent
    return first if followed_up else case.intent


def _intent_in(event: Event) -> str | None:
    worded = re.match(r"(?:intent \w+ to )?(\w+)", event.detail)
    return event.intent or (worded[1] if worded and worded[1] in get_args(Intent) else None)


def unanswered_questions(case: Case) -> list[Question]:
    """Those of its first mail, and those that the customer has asked since our last answer."""
    first, newest = case.mails[0], _start_of_newest_round(case)
    asked_first = []
    if case.mail is not first and _had_no_docs(case):
        asked_first = _questions(first, case.first_requests, intent_of(case))
    lacks_docs = Hold.NO_DOCS in case.holds | case.past_holds and (case.requests or not case.sources)
    is_judged = case.status is not Status.QUEUED or case.mail is first
    if not (lacks_docs and is_judged) or (asked_first and newest is first):
        return asked_first
    if case.mail is not first and Hold.NO_DOCS not in case.holds:
        return asked_first  # the lapsed hold was an earlier mail's
    return asked_first + _questions(newest, case.requests, case.intent)


def _had_no_docs(case: Case) -> bool:
    """Before any follow-up."""
    lacking = False
    for event in case.events:
        if event.kind == Happened.FOLLOW_UP:
            break
        if event.kind == Happened.PARKED and Hold.NO_DOCS in event.detail.split(", "):
            lacking = True
        elif event.article:  # a reviewer found one
            lacking = False
    return lacking


def _start_of_newest_round(case: Case) -> Mail:
    mails = [mail for mail in case.mails if mail.wants_reply] or case.mails
    answered = {reply.answers for reply in case.replies if reply.state == "sent" and reply.final}
    return mails[max((place + 1 for place, mail in enumerate(mails[:-1]) if mail.key in answered), default=0)]


def _questions(mail: Mail, requests: list[Request], intent: str | None) -> list[Question]:
    if requests:
        return [("", request.text) for request in requests if request.intent == "question" and not request.article]
    return [(mail.subject, mail.text)] if intent == "question" else []
