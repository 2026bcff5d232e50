"""What would have become of one past question, beside what did."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from cases.holds import Hold, Trait, explain, having
from cases.model import Case, Intent, Mail, Status, Urgency
from worker.insight.likeness import Likeness, drafted_from, likeness

_MAX_TEXT = 8000
_MAX_IGNORED_TEXT = 300  # there may be very many


class Answer(BaseModel):
    sender: str
    date: datetime | None
    text: str


class Outcome(BaseModel):
    """These field names are part of the interface, as `--json`."""

    outcome: Literal["sent", "held", "ignored"]
    reply_kind: Literal["article", "acknowledgement"] | None
    message_id: str
    date: datetime | None
    sender: str
    subject: str
    question: str
    mail_count: int
    intent: Intent | None
    urgency: Urgency | None
    holds: list[str]
    hold_reasons: dict[str, str]
    reason: str | None  # why it is ignored
    draft: str
    articles: list[str]
    not_in_docs: list[str]
    real_answer: Answer | None
    team_articles: list[str] = []  # that the real answer rests on
    likeness: Likeness | None = None  # of the draft to the real answer, if there are both
    learned_from: int = 0  # how many answers the team had given by then


def outcome_of(
    case: Case, date: datetime | None, answer: Answer | None, team_articles: list[str], learned_from: int
) -> Outcome:
    sent, ignored = case.status is Status.SENT, case.status is Status.IGNORED
    first, holds = case.mails[0], {} if ignored else case.holds
    text = shortened("\n\n".join(mail.text for mail in case.mails), _MAX_IGNORED_TEXT if ignored else _MAX_TEXT)
    draft = case.replies[-1].text if sent else case.draft
    ours = drafted_from(case.sources, len(case.requests))
    return Outcome(
        outcome="sent" if sent else "ignored" if ignored else "held",
        reply_kind=("article" if case.sources else "acknowledgement") if sent else None,
        message_id=first.message_id,
        date=date,
        sender=first.customer,
        subject=first.subject,
        question=text,
        mail_count=len(case.mails),
        intent=case.intent,
        urgency=case.urgency,
        holds=list(holds),
        hold_reasons={name: explain(name, detail) for name, detail in holds.items()},
        reason=case.ignored_because or None,
        draft=draft,
        articles=list(dict.fromkeys(source.article for source in case.sources)),
        not_in_docs=_not_in_docs(case, first, text),
        real_answer=answer,
        team_articles=team_articles,
        likeness=likeness(ours, team_articles) if draft and answer else None,
        learned_from=learned_from,
    )


def _not_in_docs(case: Case, first: Mail, text: str) -> list[str]:
    """Only what an article could answer: not a bug or an invoice, and not the "thanks" that follows an answer."""
    if Hold.NO_DOCS not in case.holds or having(Trait.NO_FAIR_SEARCH, case.holds):
        return []
    if case.requests:
        return [request.text for request in case.requests if request.intent == "question" and not request.article]
    return [f"{first.subject}\n{text[:2000]}"] if case.intent == "question" else []


def shortened(text: str, most: int = _MAX_TEXT) -> str:
    return text if len(text) <= most else f"{text[:most]} […]"
