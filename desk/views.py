"""Cases as JSON. These field names are part of the interface."""

from datetime import UTC, datetime
from typing import Any

from backends.language import language_of
from cases.holds import explain
from cases.model import UNTIL_THEY_WRITE, Case, Draft


def summary(case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "revision": case.revision,
        "status": case.status.value,
        "mailbox": case.mailbox,
        "sender": case.mail.sender,
        "subject": case.mail.subject,
        "intent": case.intent,
        "urgency": case.urgency,
        "language": language(case),
        "holds": list(case.holds),
        "ticket": case.ticket,
        "received_at": case.mails[0].received_at.isoformat(),
        "mail_count": len(case.mails),
        "assignee": case.assignee or None,
        "snoozed": case.snoozed_until is not None,
        "snoozed_until": end.isoformat() if (end := snooze_end(case)) else None,
        "reason": case.ignored_because or None,
    }


def details(case: Case) -> dict[str, Any]:
    stored = {"topic", "summary", "draft", "sources", "events", "mails", "replies", "error", "requests", "customer"}
    stored |= {"drafts", "past_holds", "confidence"}
    return {
        **summary(case),
        **case.model_dump(mode="json", include=stored, exclude={"replies": {"__all__": {"unfiled"}}}),
        "suggestions": [source.article for source in case.suggestions],
        "suggestion_details": [source.model_dump(mode="json") for source in case.suggestions],
        "notes": [{"at": note.at.isoformat(), "by": note.by, "text": note.detail} for note in case.notes],
        "reply_to": case.mail.reply_to,
        "copies": case.copies,
        **case.model_dump(mode="json", include={"files", "receipt"}),
        "hold_reasons": {name: explain(name, detail) for name, detail in case.holds.items()},
        "faults": list(case.faults),
        "fault_details": case.faults,
    }


def language(case: Case) -> str:
    """Also of a case that no worker has read. Mail that is too short to tell is handled as English."""
    return case.language or language_of((mail.subject, mail.text) for mail in case.mails) or "en"


def confidence_of(case: Case) -> str:
    """It is an estimate, so rounding must not make it a certainty."""
    return f"{min(case.confidence or 0, 0.99):.0%}"


def snooze_end(case: Case) -> datetime | None:
    """None also for one that lasts until the customer writes."""
    until = case.snoozed_until
    return datetime.fromtimestamp(int(until), UTC) if until and until != UNTIL_THEY_WRITE else None


def earlier_drafts(case: Case) -> list[tuple[str, Draft]]:
    """With a heading for each. One that went out is left out, since it shows as the reply."""
    return [
        (f"Draft by {draft.model or draft.by}, {draft.outcome.replace('_', ' ')}", draft)
        for draft in case.drafts
        if draft.outcome not in ("open", "sent")
    ]


def customer_fields(case: Case) -> dict[str, str]:
    """The record for people: its id, address and tier also stand under their own columns' names, and show once."""
    record = {name: value for name, value in (case.customer or {}).items() if value}
    ours = {record.get(name) for name in ("id", "email", "tier")}
    return {name: value for name, value in record.items() if name in ("id", "email", "tier") or value not in ours}


def share(count: int, total: int) -> str:
    """Rounding never turns some into none, or most into all."""
    text = f"{count / total:.0%}" if total else "0%"
    return "<1%" if text == "0%" and count else ">99%" if text == "100%" and count < total else text
