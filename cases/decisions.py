"""A reviewer's decision: checked and stored in one compare-and-set. Only workers act on it."""

from typing import assert_never

from basics.elapsed import ago
from cases.errors import Refused
from cases.events import DECISIONS, Happened
from cases.holds import Hold
from cases.lifecycle import Move
from cases.model import CLOSED, SENDING_BACK, SYSTEM, UNANSWERED, UNTIL_RESUMED, Case, Decision, Event, Status, Verdict
from cases.records import Records


def decide(records: Records, case_id: str, decision: Decision) -> Case:
    return records.update(case_id, lambda case: _apply(case, decision))


def resolve(records: Records, case_id: str, by: str, *, was_sent: bool) -> Case:
    """Settle an unconfirmed reply, or one with a refused copy. This is the only way that a claim is ever given up."""

    def change(case: Case) -> None:
        if case.has_refused_copy and was_sent:
            del case.holds[Hold.COPY_REFUSED]
            case.log(Happened.REFUSAL_SEEN, by=by)
            return
        if case.status is not Status.UNCONFIRMED:
            raise _refusal(case, f"Case {case.id} is {case.status}, not unconfirmed.")
        reply = next(reply for reply in reversed(case.replies) if reply.state == "unconfirmed")
        case.log(Happened.CONFIRM if was_sent else Happened.RESEND, reply.message_id, by, message_id=reply.message_id)
        if was_sent:
            case.note_delivery(reply)
            return
        case.replies.remove(reply)
        case.holds.pop(Hold.SEND_UNCONFIRMED, None)
        if reply.answers != case.mail.key:  # the customer has written since, and the text is out of date
            case.move(Move.SETTLED_LATE)
            return
        case.owe_further_reply()  # a colleague's may have come while ours was on its way
        case.move(Move.RESENT)
        case.offer(reply.text, "earlier_reply", reply.by)
        as_before = {"to_all": len(reply.to) > 1, "keep_open": not reply.final, "files": reply.files}
        case.decision = Decision(action="reply", by=by, revision=case.revision, text=reply.text).model_copy(
            update=as_before
        )

    return records.update(case_id, change)


def retry(records: Records, case_id: str, by: str) -> Case:
    """Process an ignored or failed case after all. It comes back for review."""

    def change(case: Case) -> None:
        if case.status not in (Status.IGNORED, Status.FAILED):
            raise _refusal(case, f"Case {case.id} is {case.status}; only ignored and failed ones are retried.")
        if case.mail.automated_because:
            case.hold(Hold.NO_AUTO_REPLY, case.mail.automated_because)
        case.ignored_because = ""
        case.log(Happened.RETRY, by=by)
        case.move(Move.RETRIED)

    return records.update(case_id, change)


def reopen(records: Records, case_id: str, by: str) -> Case:
    """It waits for a person again. One that was rejected gets its draft back."""
    return records.update(case_id, lambda case: _reopen(case, by))


def undo(records: Records, case_id: str, by: str, decision_id: str = "") -> Case:
    """Take back a reply that the mail server has not been given. Its text becomes the draft."""

    def change(case: Case) -> None:
        decision = case.decision
        if case.has_claim or case.status in (Status.SENT, Status.UNCONFIRMED):
            raise Refused(f"It is too late: the reply to case {case.id} has gone to the mail server.")
        if case.status is not Status.SENDING or not decision or decision_id not in ("", decision.id):
            raise _refusal(case, f"That reply to case {case.id} is no longer waiting to be sent.")
        for event in case.events:
            if (event.verdict, event.revision) == ("approved", decision.revision):
                event.verdict = None  # it has not counted yet, and now never will
        case.log(Happened.UNDO, by=by)
        case.move(Move.TAKEN_BACK)
        if not case.holds:  # an automatic reply that was approved during a pause
            case.hold(Hold.HELD_BEFORE)

    return records.update(case_id, change)


def _reopen(case: Case, by: str) -> None:
    if case.status not in CLOSED:
        raise _refusal(case, f"Case {case.id} is {case.status}; only a closed one is reopened.")
    if case.has_claim:
        raise Refused(f"A reply to case {case.id} is with the mail server just now. Try again in a moment.")
    if case.mail.automated_because:
        case.hold(Hold.NO_AUTO_REPLY, case.mail.automated_because)
    case.ignored_because = ""
    case.hold(Hold.REOPENED)
    case.log(Happened.REOPEN, by=by)
    case.reopen()
    case.offer_again("rejected")
    if _has_reply_in_doubt(case):
        case.move(Move.OUTCOME_LOST)


def _has_reply_in_doubt(case: Case) -> bool:
    """A colleague's answer closes a case without settling ours, and no further reply can go before that is."""
    return any(reply.state == "unconfirmed" and reply.answers == case.mail.key for reply in case.replies)


def is_decidable(case: Case) -> bool:
    """That includes an automatic reply which a pause holds back, since the pause may be about just such replies."""
    if case.status is Status.SENDING:
        return case.wake_at == UNTIL_RESUMED and not case.decision
    return case.status in UNANSWERED


def require_open(case: Case, revision: int, *, again: bool = False) -> None:
    """Refuse, naming who was first, unless the case still waits at this revision. `again`: or is closed."""
    if case.status is Status.UNCONFIRMED:
        problem = f"Case {case.id} is unconfirmed: its reply may already have gone out."
        raise _refusal(
            case, problem, f"Settle it with `triage resolve {case.id} --sent` or `--resend`.", "Settle that first."
        )
    if again and case.status not in CLOSED:
        raise _refusal(
            case, f"Case {case.id} is {case.status}, not closed.", "Reply without --again.", "Read it again."
        )
    if not again and not is_decidable(case):
        nobody = "" if _last_decision(case) else " No person decided it."
        remedy = f"To write again, use `triage reopen {case.id}`." if case.status in CLOSED else ""
        raise _refusal(case, f"Case {case.id} is already {case.status}.{nobody}", remedy)
    require_revision(case, revision)


def require_revision(case: Case, revision: int) -> None:
    if revision != case.revision:
        problem = f"Case {case.id} is at revision {case.revision}, not {revision}."
        raise _refusal(case, problem, f"Read it again with `triage show {case.id}`.", "Read it again.")


def decisions_made(case: Case, *, on_newest_mail: bool = False) -> set[str]:
    """What people have done about the case, such as "approve". The audit trail outlasts `case.decision`."""
    kinds = {event.kind for event in (case.newest_events if on_newest_mail else case.events)}
    return {verb for verb, kind in DECISIONS.items() if kind in kinds}


def events_of_newest_mail(case: Case) -> list[Event]:
    return case.newest_events


def _last_decision(case: Case) -> Event | None:
    return next((event for event in reversed(case.events) if event.kind in DECISIONS.values()), None)


def _refusal(case: Case, problem: str, command: str = "", in_words: str = "") -> Refused:
    """It names who was first. On a page that is by how long ago, which needs no time zone."""
    at = since = ""
    if event := _last_decision(case):
        at = f"{event.by} {event.kind} at {event.at:%Y-%m-%d %H:%M:%S} UTC."
        since = f"{event.by} {event.kind} {ago(event.at.timestamp())}."
    refusal = Refused(" ".join(filter(None, [problem, at, command])))
    return refusal.on_a_page(" ".join(filter(None, [problem, since, in_words])))


def _apply(case: Case, decision: Decision) -> None:
    if case.decision and case.decision.id == decision.id:
        return  # our own write, seen again after a broken connection
    require_open(case, decision.revision, again=decision.again)
    if decision.again:
        if _has_reply_in_doubt(case):
            raise Refused(f"An earlier reply to case {case.id} may already have gone out. Reopen it, and settle that.")
        _reopen(case, decision.by)
    unedited = ", unedited" if decision.action == "reply" and decision.text == case.draft else ""
    judged, verdict = case.open_draft, _verdict(case, decision)
    match decision.action:
        case "approve" | "reply":
            _require_sendable(case, decision)
            if decision.text != case.draft:
                case.close_draft("set_aside" if decision.keep_open else "edited", decision.text)
            case.offer(decision.text, "person", decision.by)
            case.files = decision.files
            case.move(Move.APPROVED)
        case "redraft" | "provide" | "file":
            if decision.action == "provide":
                case.customer_id, case.customer = decision.text, None
            case.withdraw_draft("redrafted")
            case.move(Move.SENT_BACK)
        case "reject":
            case.close_draft("rejected")
            case.move(Move.REJECTED)
        case unknown:
            assert_never(unknown)
    case.decision = decision
    if decision.files:
        case.log(Happened.ATTACHED, ", ".join(upload.name for upload in decision.files), decision.by)
    note = "" if decision.action in ("approve", "reply") else decision.text
    detail = note or decision.article or f"revision {decision.revision}{unedited}"
    case.log(DECISIONS[decision.action], detail, decision.by, revision=decision.revision, draft=judged, verdict=verdict)
    case.events[-1].article = decision.article or None
    case.wake()


def _verdict(case: Case, decision: Decision) -> Verdict | None:
    """A reply from a blank page says nothing about our drafts, and nor does a second decision on the same one."""
    place = case.open_draft
    if place is None or case.drafts[place].by != SYSTEM or case.drafts[place].writer == "earlier_reply":
        return None
    if decision.again or (decision.keep_open and decision.text != case.draft):
        return None
    if decision.action in SENDING_BACK or any(e.verdict and e.draft == place for e in case.events):
        return None
    return "rejected" if decision.action == "reject" else "approved" if decision.text == case.draft else "edited"


def _require_sendable(case: Case, decision: Decision) -> None:
    if not decision.text.strip():
        if decision.action == "reply":
            raise Refused("The reply is empty, so nothing was sent.")
        problem = f"Case {case.id} has no draft to approve."
        raise _refusal(case, problem, f"Write one with `triage reply {case.id}`.", "Write the reply.")
    if any(
        (reply.answers, reply.text, reply.state) == (case.mail.key, decision.text, "sent") for reply in case.replies
    ):
        raise Refused(f"That very text has already gone out on case {case.id}, so it was not sent again.")
    if not case.mail.reply_to:
        raise Refused(f"Case {case.id} names no address to reply to. Answer it from a mail client, or reject it.")
