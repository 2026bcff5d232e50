"""Turns a case of format 1 into today's. It kept some facts only in its events' words, so those are read here."""

import re
from typing import Any

from cases.events import Happened
from cases.holds import Hold
from cases.model import SYSTEM, Case, Draft, Event, Outcome, Status

_VOID_THE_DRAFT = (Happened.DRAFT_WITHDRAWN, Happened.REDRAFT, Happened.PROVIDE, Happened.FOLLOW_UP)
_OUTCOMES: dict[Status, Outcome] = {Status.SENT: "sent", Status.REJECTED: "rejected"}
# What stood between greeting and signature when there was nothing to say.
_FILLER = re.compile(
    r"Thank you for writing\. We are looking into this\.|\d\. [^\n]+\nWe are looking into this\."
    r"|Danke für Ihre Nachricht\. Wir prüfen das\.|Merci pour votre message\. Nous l'examinons\."
    r"|Gracias por escribirnos\. Lo estamos revisando\.|Grazie per averci scritto\. Stiamo verificando\."
    r"|Obrigado pela mensagem\. Estamos a analisá-la\.|Bedankt voor uw bericht\. We zoeken het uit\."
)


def upgraded(document: dict[str, Any]) -> Case:
    case = Case.model_validate(document)
    if "drafts" in document:
        return case
    case.wait_began = 0
    has_draft, writer, by = False, "unknown", SYSTEM
    for event in case.events:
        _read_fields(event, has_draft)
        if event.kind == Happened.DRAFTED or (event.kind == Happened.REPROCESSED and "draft" in event.detail):
            has_draft, writer, by = True, "unknown", SYSTEM
        elif event.kind in (*_VOID_THE_DRAFT, Happened.APPROVE, Happened.REPLY):
            has_draft = False
        if event.kind == Happened.REPLY and event.verdict != "approved":
            writer, by = "person", event.by
    if case.draft:  # earlier ones were overwritten
        kept: dict[str, Any] = {
            "text": case.draft,
            "answers": case.mail.key,
            "sources": case.sources,
            "faults": case.faults,
        }
        kept |= {"writer": writer, "by": by, "at": case.last_activity, "outcome": _OUTCOMES.get(case.status, "open")}
        case.drafts = [Draft.model_validate(kept)]
        for reply in case.replies:
            reply.draft = 0 if reply.answers == case.mail.key and reply.text.startswith(case.draft) else None
        if case.status in (Status.PARKED, Status.FAILED) and by == SYSTEM and _says_nothing(case):
            case.withdraw_draft()
    retried = {event.detail for event in case.newest_events if event.kind == Happened.WILL_RETRY}
    case.failure_may_pass = case.holds.get(Hold.SEND_FAILED) in retried
    return case


def _says_nothing(case: Case) -> bool:
    count = len(case.requests) or 1
    answers = case.draft.split("\n\n")[1 : 1 + count]
    return not case.tickets and len(answers) == count and all(map(_FILLER.fullmatch, answers))


def _read_fields(event: Event, has_draft: bool) -> None:
    match event.kind:
        case Happened.TICKET:
            event.ticket = event.detail
        case Happened.CORRECTED if ", urgency " in event.detail:
            event.urgency = event.detail.rpartition(" ")[2]  # type: ignore[assignment]
        case Happened.APPROVE if has_draft:
            event.verdict = "approved"
        case Happened.REPLY if has_draft:
            event.verdict = "approved" if event.detail.endswith(", unedited") else "edited"
        case Happened.REJECT if has_draft:
            event.verdict = "rejected"
