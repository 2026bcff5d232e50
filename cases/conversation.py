"""How later mail changes a case: a follow-up, a colleague's answer, a bounce."""

import re

from cases.events import Happened
from cases.holds import Hold
from cases.lifecycle import ANSWERED, Move
from cases.model import CLOSED, Case, Mail, Reply, Status

COLLEAGUE = "a colleague"


def link(address: str, reference: str) -> str:
    """An entry in the index of conversations. Knowing a Message-ID is not enough: the person must fit too."""
    return f"{address} {reference}"


def subject_reference(subject: str) -> str:
    """Stands in for the Message-ID of a mail that has none."""
    return "subject:" + re.sub(r"^(\w{2,4}\s?:\s*)+", "", subject.lower())[:200]


def links(case: Case) -> set[str]:
    """Everything by which a later mail can name this case."""
    if case.mails[0].automated_because and Hold.NO_AUTO_REPLY not in case.holds:  # unless it was retried
        return set()
    people = {address for mail in case.mails for address in (mail.customer, mail.reply_to) if address}
    # The report that a notice answers still belongs to its first case.
    own = [mail for mail in case.mails if not mail.fixed_ticket]
    references = {mail.message_id or subject_reference(mail.subject) for mail in own}
    references |= {*(own[0].references[:1] if own else []), *(reply.message_id for reply in case.replies)}
    return {link(address, reference) for address in people for reference in references if reference}


def is_copy(mail: Mail, case: Case) -> bool:
    """The same mail by a second road, such as a group that adds a footer."""
    return bool(mail.message_id and mail.date) and any(
        (mail.message_id, mail.date, mail.attachments) == (known.message_id, known.date, known.attachments)
        and mail.subject.endswith(known.subject) | known.subject.endswith(mail.subject)
        and _same_but_for_a_footer(mail.text, known.text)
        for known in case.mails
    )


def _same_but_for_a_footer(first: str, second: str) -> bool:
    shorter, longer = sorted((" ".join(first.split()), " ".join(second.split())), key=len)
    return shorter == longer or (longer.startswith(shorter) and longer[len(shorter) :].lstrip()[:2] in ("--", "__"))


def may_stay_closed(case: Case, mail: Mail) -> bool:
    """If this mail only thanks us: the case has its answer, and the same person writes."""
    answered = any(reply.answers == case.mail.key and reply.state == "sent" for reply in case.replies)
    return case.status in ANSWERED and answered and mail.customer == case.mail.customer


def add_follow_up(case: Case, mail: Mail) -> None:
    if mail.only_thanks and may_stay_closed(case, mail):
        case.mails.append(mail)
        case.log(Happened.THANKED)
        case.move(Move.THANKED)
        return
    mail = mail.model_copy(update={"only_thanks": False})  # the case may have changed since it was judged
    if case.replies or case.status is Status.REJECTED:
        case.hold(Hold.WROTE_BACK)
    case.log(Happened.FOLLOW_UP, _voided(case))
    if mail.customer != case.mail.customer:
        case.customer_id, case.customer = "", None
    case.mails.append(mail)
    if answer := next((r for r in case.replies if mail.message_id in r.references and r.at >= mail.came_at), None):
        answer.answers = mail.key  # a colleague was quicker than our poller
        _close_as_handled(case, answer)
    elif case.status is Status.UNCONFIRMED:
        case.move(Move.FOLLOW_UP_IN_DOUBT)  # it stays with the person who must settle it, and starts over after that
    else:
        case.move(Move.FOLLOW_UP)


def add_colleagues_reply(case: Case, reply: Reply) -> None:
    """Only a reply that names the newest mail closes the case. In any doubt a person looks, so no mail is lost."""
    if any(known.message_id == reply.message_id for known in case.replies):
        return
    # A reply cannot answer a mail that came after it, though with a reused Message-ID it may seem to.
    named = [mail for mail in case.mails if mail.came_at <= reply.at and _names(reply, mail)]
    case.replies.append(reply := reply.model_copy(update={"answers": named[-1].key if named else ""}))
    if case.status in CLOSED or case.has_claim:
        case.log(Happened.ALSO_ANSWERED, by=reply.by, message_id=reply.message_id)
    elif reply.answers == case.mail.key:
        _close_as_handled(case, reply)
    else:
        case.log(Happened.COLLEAGUE_WROTE, by=reply.by, message_id=reply.message_id)
        case.hold(Hold.WROTE_BACK, "A colleague has written to the customer, but perhaps not about the newest mail.")


def _names(reply: Reply, mail: Mail) -> bool:
    # A mail without a Message-ID is found by its subject, which counts unless the reply names some other mail.
    return mail.message_id in reply.references if mail.message_id else not reply.references


def _close_as_handled(case: Case, reply: Reply) -> None:
    case.log(Happened.HANDLE, _voided(case), reply.by, draft=case.open_draft, message_id=reply.message_id)
    case.withdraw_draft("answered_otherwise", reply.text)
    case.move(Move.COLLEAGUE_ANSWERED)


def withdraw_claim(case: Case, message_id: str) -> None:
    """The mail server declined our reply. A colleague's may have come in the meantime."""
    case.replies = [reply for reply in case.replies if reply.message_id != message_id]
    if answer := next((r for r in case.replies if r.answers == case.mail.key and r.state == "sent"), None):
        _close_as_handled(case, answer)


def confirm_sent(case: Case, message_id: str) -> None:
    """Our reply is in Sent. That needs no filing, and proves that it went out; its absence would prove nothing."""
    for reply in case.replies:
        if reply.message_id == message_id:
            reply.unfiled = ""
            if reply.state in ("claimed", "unconfirmed"):
                case.log(Happened.SENT, f"to {', '.join(reply.to)}; found in Sent", message_id=message_id)
                case.note_delivery(reply)


def add_bounce(case: Case, message_id: str, detail: str) -> None:
    for reply in case.replies:
        if reply.message_id != message_id or reply.state == "bounced":
            continue
        case.hold(Hold.BOUNCED, detail)
        case.log(Happened.BOUNCED, detail, message_id=message_id)
        # If only a copy failed, the customer has the reply, and it must not be offered for sending again.
        only_a_copy = reply.to[0] not in detail.lower() and any(copy in detail.lower() for copy in reply.to[1:])
        reply.state = "bounced"
        if any(other.state == "unconfirmed" for other in case.replies):
            continue  # it is with a person already
        if case.status in (Status.SENT, Status.UNCONFIRMED, Status.HANDLED) or reply.answers == case.mail.key:
            # The draft rather than the reply, which may carry the line that calls it automatic.
            draft = (case.draft or reply.text) if reply.answers == case.mail.key and not only_a_copy else ""
            case.withdraw_draft()
            case.offer(draft, "earlier_reply", reply.by)
            case.move(Move.BOUNCED)


def mark_unconfirmed(case: Case, detail: str) -> None:
    """A claim with no recorded outcome goes to a person. It is never sent again by itself."""
    for reply in case.replies:
        if reply.state == "claimed":
            reply.state = "unconfirmed"
            case.hold(Hold.SEND_UNCONFIRMED, f"Look for {reply.message_id} in the mail server's log. {detail}".strip())
            case.log(Happened.UNCONFIRMED, detail, message_id=reply.message_id)
            case.move(Move.OUTCOME_LOST)


def _voided(case: Case) -> str:
    """A reviewer's words that now will not be sent are kept in the audit trail."""
    if case.decision and case.decision.action == "reply" and case.status is Status.SENDING:
        return f"voids the reply by {case.decision.by}: {case.decision.text}"
    return "voids the draft" if case.draft and case.status is not Status.SENT else ""
