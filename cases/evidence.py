"""What a change to a case shows about a kind of reply. An entry names no case and holds nothing of a customer's."""

import time
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from cases.events import Happened
from cases.holds import Hold
from cases.model import FIRST_MAILBOX, SYSTEM, Case, Draft, Event, Grounds

Sign = Literal["approved", "not_approved", "sent", "sent_unseen", "wrote_back", "wrong", "changed"]

# These say nothing against the mail or its draft.
_FORMALITIES = {Hold.REVIEW_MODE, Hold.NOT_EARNED, Hold.SPOT_CHECK, Hold.HELD_BEFORE}
_PASSED_OVER = (Happened.REDRAFT, Happened.FILE, Happened.HANDLE)


class Entry(BaseModel):
    sign: Sign
    grounds: Grounds
    mailbox: str = FIRST_MAILBOX  # each earns for itself
    at: float = Field(default_factory=time.time)
    by: str = ""  # who called a reply wrong
    singled_out: bool = False  # it was reviewed because its topic is not earned, while others may go unseen


def evidence_of(case: Case, before: Case) -> Iterator[Entry]:
    return (entry.model_copy(update={"mailbox": case.mailbox}) for entry in _shown_by(case, before))


def _shown_by(case: Case, before: Case) -> Iterator[Entry]:
    for event in case.events[len(before.events) :]:
        if event.kind == Happened.WRONG and event.draft is not None:
            yield Entry(sign="wrong", grounds=grounds_to_withdraw(case, case.drafts[event.draft]), by=event.by)
        elif event.kind == Happened.FOLLOW_UP and case.mail.customer == before.mail.customer:
            answers = [r.draft for r in before.replies if r.answers == before.mail.key and r.state == "sent"]
            if grounds := _grounds(before, next(iter(answers), None)):
                yield Entry(sign="wrote_back", grounds=grounds)
        elif event.kind == Happened.SENT:
            reply = next((reply for reply in case.replies if reply.message_id == event.message_id), None)
            if reply and (grounds := _grounds(case, reply.draft)):
                yield Entry(sign="sent_unseen" if reply.by == SYSTEM else "sent", grounds=grounds)
        elif not (event.verdict == "approved" and case.decision and case.decision.not_before):
            yield from _verdict_in(event, case, before.holds, before.events)
    # An approval that could be taken back counts once its reply has gone out.
    if (decision := before.decision) and decision.not_before and _went_out(case, before):
        for place, event in enumerate(before.events):
            if (event.verdict, event.revision) == ("approved", decision.revision):
                yield from _verdict_in(event, case, before.holds, before.events[:place])


def _went_out(case: Case, before: Case) -> bool:
    return any(event.kind == Happened.SENT for event in case.events[len(before.events) :])


def _verdict_in(event: Event, case: Case, holds: dict[str, str], earlier: list[Event]) -> Iterator[Entry]:
    if _is_first_verdict(event, holds, earlier) and (grounds := _grounds(case, event.draft)):
        sign: Sign = "approved" if event.verdict == "approved" else "not_approved"
        yield Entry(sign=sign, grounds=grounds, singled_out=Hold.NOT_EARNED in holds)


def grounds_to_withdraw(case: Case, draft: Draft) -> Grounds:
    """A reply that was held is no evidence for its articles, but a wrong one still counts against them."""
    articles = [request.article for request in case.requests] or [source.article for source in draft.sources[:1]]
    quoted = {source.article for source in draft.sources}
    return draft.grounds or Grounds(topics={article: "" for article in articles if article in quoted})


def _grounds(case: Case, place: int | None) -> Grounds | None:
    return None if place is None else case.drafts[place].grounds


def _is_first_verdict(event: Event, holds: dict[str, str], earlier: list[Event]) -> bool:
    """Sending a draft back, or answering past it from a mail client, is a verdict too."""
    if not (event.verdict or event.kind in _PASSED_OVER) or not holds.keys() <= _FORMALITIES:
        return False
    return not any(other.verdict and other.draft == event.draft for other in earlier)
