"""What a case's past allows a rerun to do."""

from cases.decisions import decisions_made
from cases.events import Happened
from cases.holds import Hold, Trait, having
from cases.model import Case, Status


def outage_holds(case: Case) -> set[str]:
    """Those that mean only that a service was down. No other hold is ever lifted."""
    # With a failed send, the reply is certain not to be out.
    unsent = case.holds.keys() & {Hold.SEND_FAILED.value} if case.failure_may_pass else set()
    return having(Trait.SERVICE_DOWN, case.holds).keys() | unsent


def why_not_rerun(case: Case) -> str:
    """Empty if a dry run has something to compare."""
    if case.mail.fixed_ticket:
        return "It is a notice that a bug is fixed."
    if case.status in (Status.QUEUED, Status.DRAFTING):
        return f"It is still {case.status}."
    return ""


def why_not_apply(case: Case) -> str:
    """Empty if a rerun may change the case."""
    if case.status not in (Status.PARKED, Status.FAILED):
        return f"It is {case.status}. Only parked and failed cases are rerun."
    decided = decisions_made(case, on_newest_mail=True)
    if case.decision or decided & {"approve", "reply", "resend"}:
        return "A reviewer has decided its reply."
    if "reopen" in decided:
        return "A reviewer has reopened it."
    if "redraft" in decided:
        return "Its draft follows a reviewer's note."
    if any(reply.answers == case.mail.key for reply in case.replies):
        return "It holds a reply that bounced."
    return why_not_rerun(case)


def reached_its_end(case: Case) -> bool:
    """False if a person settled it before the graph had finished, so that its findings are only a part."""
    if case.status in (Status.PARKED, Status.FAILED, Status.IGNORED):
        return True
    kinds = {event.kind for event in case.newest_events}
    settled_by_hand = bool(decisions_made(case, on_newest_mail=True)) or case.status is Status.HANDLED
    return bool(kinds & {Happened.PARKED, Happened.REPROCESSED}) or not settled_by_hand


def has_our_draft(case: Case) -> bool:
    """False if the draft is a person's text, follows their note, or was voided."""
    by_hand = decisions_made(case, on_newest_mail=True) & {"reply", "redraft", "resend", "handle"}
    return not (by_hand or case.status is Status.HANDLED or Hold.BOUNCED in case.holds)
