"""A reply of ours that lies in Sent, and that the store has forgotten: it was lost, rolled back or restored."""

from cases.events import Happened
from cases.holds import Hold
from cases.model import CLOSED, SYSTEM, Case, Reply

REVIEWER = "a reviewer"


def add_found_reply(case: Case, found: Reply, in_reply_to: str) -> None:
    """It closes the case only if it answers the newest mail. In any doubt a person looks."""
    # A reply cannot answer a mail that came after it, though with a reused Message-ID it may seem to.
    named = [mail.key for mail in case.mails if mail.message_id == in_reply_to and mail.came_at <= found.at]
    answers = named[-1] if named else ""
    reply = next((reply for reply in case.replies if reply.message_id == found.message_id), None)
    if reply and (reply.answers or not answers):
        return
    if not reply:
        case.replies.append(reply := found.model_copy())
        detail = f"to {', '.join(reply.to)}{', automatically' * (reply.by == SYSTEM)}; found in Sent"
        case.log(Happened.SENT, detail, message_id=reply.message_id)
    reply.answers = answers  # its mail may have been stored only since the reply was first found
    if case.status in CLOSED or case.has_claim:
        return
    if answers == case.mail.key:
        case.withdraw_draft()
        case.note_delivery(reply)
    else:
        case.hold(Hold.WROTE_BACK, "Sent holds a reply of ours to this customer, but perhaps not to the newest mail.")


def note_other_id(case: Case, message_id: str, other: str) -> None:
    """The provider gave our reply this Message-ID in place of ours, so it is the one that an answer will name."""
    for reply in case.replies:
        if reply.message_id == message_id and other and other not in (message_id, *reply.known_as):
            reply.known_as.append(other)
