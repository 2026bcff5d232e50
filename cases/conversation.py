"""How later mail changes a case: a follow-up, a colleague's answer, a bounce."""

import re

from cases.events import Happened
from cases.holds import Hold
from cases.lifecycle import ANSWERED, Move
from cases.model import CLOSED, SYSTEM, UNANSWERED, Case, Mail, Reply, Status
from cases.receipts import note_undelivered

COLLEAGUE = "a colleague"
_ANYONE = "*"
_NO_TOPIC = "your message"  # what our reply calls a mail that has no subject


def link(address: str, reference: str) -> str:
    """An entry in the index of conversations. Knowing a Message-ID is not enough: the person must fit too."""
    return f"{address} {reference}"


def open_link(message_id: str) -> str:
    """Leads anyone to the first case that had this id. Whether they belong in it is for the case to show."""
    return link(_ANYONE, message_id)


def is_open_link(name: str) -> bool:
    return name.startswith(open_link(""))


def topic_link(customer: str, reply_to: str, mailbox: str, topic: str) -> str:
    """With both addresses, since a form that the settings do not list is one sender for all its visitors."""
    return link(customer, f"topic {mailbox} {'' if reply_to == customer else reply_to} {topic}")


def mailbox_for(mail: Mail) -> str:
    """The name of the one that is to answer it."""
    return mail.answered_from or mail.mailbox_name


def subject_reference(subject: str) -> str:
    """Stands in for the Message-ID of a mail that has none."""
    return "subject:" + re.sub(r"^(\w{2,4}\s?:\s*)+", "", subject.lower())[:200]


def links(case: Case) -> set[str]:
    """Everything by which a later mail can name this case."""
    if case.mails[0].automated_because and Hold.NO_AUTO_REPLY not in case.holds:  # unless it was retried
        return set()
    theirs = [mail for mail in case.mails if not mail.aside]
    people = {address for mail in theirs for address in (mail.customer, mail.reply_to) if address}
    # The report that a notice answers still belongs to its first case.
    own = [mail for mail in case.mails if not mail.fixed_ticket]
    sent = filter(None, [*case.replies, case.receipt])
    ids = {*(mail.message_id for mail in own), *(id_ for reply in sent for id_ in ids_of(reply))} - {""}
    references = ids | {subject_reference(mail.subject) for mail in own if not mail.message_id}
    references |= {*(own[0].references[:1] if own else []), *(id_ for mail in own for id_ in _original_id(mail))}
    topics = {
        topic_link(mail.customer, mail.reply_to, case.mailbox, _topic(mail))
        for mail in own
        if mail.customer and mail.reply_to and not mail.aside
    }
    named = {link(address, reference) for address in people for reference in references}
    return named | topics | set(map(open_link, ids))


def ids_of(reply: Reply) -> list[str]:
    return [reply.message_id, *reply.known_as]


def _original_id(mail: Mail) -> list[str]:
    """Of the mail inside a forward, which is the one that its author knows."""
    return mail.references[-1:] if mail.forwarded_by else []


def _topic(mail: Mail) -> str:
    # Mail that an earlier release stored has only its subject.
    return mail.topic or subject_reference(mail.subject).removeprefix("subject:") or _NO_TOPIC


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


def is_colleagues(mail: Mail) -> bool:
    return Hold.COLLEAGUE in mail.holds


def is_to_the_customer(case: Case, mail: Mail) -> bool:
    return bool(case.mail.reply_to) and case.mail.reply_to in mail.to


def is_aside(case: Case, mail: Mail) -> bool:
    """A colleague writes in a customer's case."""
    return is_colleagues(mail) and not is_colleagues(case.mail) and case.mail.customer != mail.customer


def can_take_aside(case: Case, mail: Mail) -> bool:
    """Nobody would read a remark in a case that is closed, or about to be. It then needs a case of its own."""
    stays_open = case.status in UNANSWERED and not case.has_claim
    doubtful = Hold.DMARC_FAILED in mail.holds or (case.has_claim and _is_also_to_us(mail))
    return stays_open or (is_to_the_customer(case, mail) and not doubtful)


def add_mail(case: Case, mail: Mail) -> None:
    """Any later mail from the inbox. A colleague's answer that is believed is kept as a reply, and not as a mail."""
    if not is_aside(case, mail):
        add_follow_up(case, mail)
    elif not is_to_the_customer(case, mail):
        _add_aside(case, mail, Happened.REMARKED, f"{mail.sender} has remarked on this case.")
    elif _is_also_to_us(mail):
        if case.status in CLOSED:
            case.reopen()
        _add_aside(case, mail, Happened.COLLEAGUE_WROTE, f"{mail.sender} has written to the customer, and to us.")
    elif any(mail.message_id in ids_of(reply) and reply.text == mail.text for reply in case.replies):
        return  # it is known from the Sent folder
    elif mail.authentic and mail.message_id and any(known.message_id in mail.references for known in case.mails):
        reply = Reply(answers="", message_id=mail.message_id, to=mail.to + mail.cc, text=mail.text, by=mail.sender)
        reply.at, reply.state, reply.references = mail.came_at, "sent", mail.references[-30:]
        add_colleagues_reply(case, reply)
    else:
        detail = f"{mail.sender} seems to have written to the customer. If that settles it, reject this case."
        _add_aside(case, mail, Happened.COLLEAGUE_WROTE, detail)


def _is_also_to_us(mail: Mail) -> bool:
    """It may then ask something of us, where one with us in copy only tells us."""
    return any(address not in (*mail.copies, mail.sender, mail.reply_to) for address in mail.to)


def _add_aside(case: Case, mail: Mail, happened: Happened, detail: str) -> None:
    as_aside = {"aside": True, "only_thanks": False, "kind": "human", "automated_because": ""}
    case.mails.append(mail.model_copy(update=as_aside))
    if case.status in CLOSED or case.has_claim:
        case.log(happened, by=mail.sender)
        return
    forged = " That mail failed DMARC, so it may be forged." * (Hold.DMARC_FAILED in mail.holds)
    case.hold(Hold.COLLEAGUE, detail + forged)
    case.log(happened, _voided(case), mail.sender)
    _start_over(case)


def add_follow_up(case: Case, mail: Mail) -> None:
    if mail.only_thanks and may_stay_closed(case, mail):
        case.mails.append(mail)
        case.log(Happened.THANKED)
        case.move(Move.THANKED)
        return
    mail = mail.model_copy(update={"only_thanks": False})  # the case may have changed since it was judged
    if case.replies or case.status is Status.REJECTED:
        case.hold(Hold.WROTE_BACK)
    if mailbox_for(mail) != case.mailbox:  # whose mode and rules may be stricter
        case.hold(Hold.OTHER_MAILBOX, f"The newest mail went to {mailbox_for(mail)}.")
    if case.mail is case.mails[0]:
        case.first_requests = list(case.requests)
    case.log(Happened.FOLLOW_UP, _voided(case), intent=case.intent)  # as it was until now
    if case.status in CLOSED:
        case.files = []
    if mail.customer != case.mail.customer:
        case.customer_id, case.customer = "", None
        _keep_in_the_loop(case, mail)
    case.mails.append(mail)
    answer = next((r for r in case.replies if mail.message_id in r.references and r.at >= mail.came_at), None)
    if answer and not _passes_over_a_mail(case, answer):
        answer.answers = mail.key  # a colleague was quicker than our poller
        _close_as_handled(case, answer)
    else:
        _start_over(case)


def _keep_in_the_loop(case: Case, mail: Mail) -> None:
    """The reply goes to whoever wrote last, which must not leave the one before without an answer unnoticed."""
    earlier = case.mail.reply_to
    if earlier and earlier != mail.reply_to and case.status not in CLOSED:
        mail.copies = list(dict.fromkeys([earlier, *mail.copies]))
        detail = f"It would go to {mail.reply_to}, who wrote last. A reply to all also reaches {earlier}."
        case.hold(Hold.REPLY_TO_DIFFERS, detail)


def _start_over(case: Case) -> None:
    # In doubt it stays with the person who must settle it, and starts over after that.
    case.move(Move.FOLLOW_UP_IN_DOUBT if case.status is Status.UNCONFIRMED else Move.FOLLOW_UP)


def add_colleagues_reply(case: Case, reply: Reply) -> None:
    """Only a reply that names the newest mail closes the case. In any doubt a person looks, so no mail is lost."""
    if any(reply.message_id in ids_of(known) for known in case.replies):
        return
    # A reply cannot answer a mail that came after it, though with a reused Message-ID it may seem to.
    named = [mail for mail in case.mails if not mail.aside and mail.came_at <= reply.at and _names(reply, mail)]
    if named and named[-1] is case.mail and case.status not in CLOSED and _passes_over_a_mail(case, reply):
        named = []
    case.replies.append(reply := reply.model_copy(update={"answers": named[-1].key if named else ""}))
    if case.status in CLOSED or case.has_claim:
        case.log(Happened.ALSO_ANSWERED, by=reply.by, message_id=reply.message_id)
    elif reply.answers == case.mail.key:
        _close_as_handled(case, reply)
    else:
        case.log(Happened.COLLEAGUE_WROTE, by=reply.by, message_id=reply.message_id)
        case.hold(Hold.WROTE_BACK, "A colleague has written to the customer, but perhaps not about every mail here.")


def _passes_over_a_mail(case: Case, reply: Reply) -> bool:
    """Mails that were joined by their subject, or that came from someone in copy, are apart in a mail client."""
    thread, reached = {*reply.references, *case.mail.references, ""}, {case.mail.reply_to, *reply.to}
    earlier = (mail for mail in case.unanswered if mail is not case.mail)
    return any(
        thread.isdisjoint([mail.message_id, *_original_id(mail)]) or mail.reply_to not in reached for mail in earlier
    )


def _names(reply: Reply, mail: Mail) -> bool:
    if not set(_original_id(mail)).isdisjoint(reply.references):
        return True
    # A mail without a Message-ID is found by its subject, which counts unless the reply names some other mail.
    return mail.message_id in reply.references if mail.message_id else not reply.references


def _close_as_handled(case: Case, reply: Reply) -> None:
    case.log(Happened.HANDLE, _voided(case), reply.by, draft=case.open_draft, message_id=reply.message_id)
    case.withdraw_draft("answered_otherwise", reply.text)
    case.move(Move.COLLEAGUE_ANSWERED)


def withdraw_claim(case: Case, message_id: str) -> None:
    """The mail server declined our reply. A colleague's may have come in the meantime."""
    case.replies = [reply for reply in case.replies if reply.message_id != message_id]
    if answer := next((r for r in case.replies if r.answers == case.mail.key and r.state == "sent" and r.final), None):
        _close_as_handled(case, answer)


def confirm_sent(case: Case, message_id: str) -> None:
    """Our reply is in Sent. That needs no filing, and proves that it went out; its absence would prove nothing."""
    for reply in case.replies:
        if message_id in ids_of(reply):
            reply.unfiled = ""
            if reply.state in ("claimed", "unconfirmed"):
                case.log(Happened.SENT, f"to {', '.join(reply.to)}; found in Sent", message_id=reply.message_id)
                case.note_delivery(reply)


def add_bounce(case: Case, message_id: str, detail: str) -> None:
    if case.receipt and message_id in ids_of(case.receipt):
        note_undelivered(case, detail)
    for reply in case.replies:
        if message_id not in ids_of(reply) or reply.state == "bounced":
            continue
        case.hold(Hold.BOUNCED, detail)
        case.log(Happened.BOUNCED, detail, message_id=reply.message_id)
        # If only a copy failed, the customer has the reply, and it must not be offered for sending again.
        only_a_copy = reply.to[0] not in detail.lower() and any(copy in detail.lower() for copy in reply.to[1:])
        reply.state = "bounced"
        if any(other.state == "unconfirmed" for other in case.replies):
            continue  # it is with a person already
        if case.status in (Status.SENT, Status.UNCONFIRMED, Status.HANDLED) or reply.answers == case.mail.key:
            # The draft rather than the reply, which may carry the line that calls it automatic.
            text = reply.text if reply.draft is None else case.drafts[reply.draft].text
            if reply.draft is None and reply.by == SYSTEM:  # release 0.1 noted no place
                text = case.draft or text
            draft = text if reply.answers == case.mail.key and not only_a_copy else ""
            case.withdraw_draft()
            case.offer(draft, "earlier_reply", reply.by)
            case.files = reply.files if draft else []  # so that the text cannot go out again without them unnoticed
            case.owe_further_reply()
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
