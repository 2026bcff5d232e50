"""Which held mail may get a receipt, and what becomes of one. A receipt answers nothing, so no case moves for it."""

from cases.events import Happened
from cases.holds import Hold
from cases.model import Case, Status

# Any other reason rules a receipt out, so that a new one does until someone has thought about it.
_HARMLESS = {
    *(Hold.BILLING, Hold.COMPLEX, Hold.URGENT, Hold.MONEY, Hold.OUTAGE, Hold.DATA_LOSS, Hold.SECURITY, Hold.UPSET),
    *(Hold.LANGUAGE, Hold.UNSURE, Hold.WEAK_MATCH, Hold.MAYBE_BUG, Hold.UNKNOWN_CUSTOMER, Hold.INCIDENT, Hold.NO_DOCS),
    *(Hold.TOO_LONG, Hold.DRAFT_FAULTS, Hold.ATTACHMENT, Hold.MANY_COPIES, Hold.HELD_BEFORE, Hold.ARTICLE_CHANGED),
    *(Hold.REVIEW_MODE, Hold.NOT_EARNED, Hold.SPOT_CHECK, Hold.MODEL_UNAVAILABLE, Hold.MODEL_NONSENSE),
    *(Hold.DOCS_UNAVAILABLE, Hold.TRACKER_UNAVAILABLE, Hold.CUSTOMERS_UNAVAILABLE),
}


def may_get_receipt(case: Case) -> bool:
    if case.status is not Status.PARKED or case.receipt or case.replies or not case.mail.reply_to:
        return False
    if any(mail.automated_because or mail.fixed_ticket for mail in case.mails):
        return False
    return {*case.holds, *case.past_holds, *(hold for mail in case.mails for hold in mail.holds)} <= _HARMLESS


def note_undelivered(case: Case, detail: str) -> None:
    if case.receipt and case.receipt.state != "bounced":
        case.receipt.state = "bounced"
        case.log(Happened.RECEIPT_FAILED, detail)
