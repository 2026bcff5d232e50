"""Which case a new mail belongs to. A link only proposes a case; what the case holds decides."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta

from cases.conversation import (
    can_take_aside,
    is_aside,
    is_colleagues,
    is_to_the_customer,
    link,
    mailbox_for,
    open_link,
    topic_link,
)
from cases.holds import Hold
from cases.model import CLOSED, Case, Mail

Linked = Callable[[list[str]], list[Case]]

SAME_SUBJECT_FOR = timedelta(days=30)
_MOST_IDS, _MOST_RECIPIENTS, _MOST_PREFIXES = 30, 20, 5
_ANY_PREFIX = re.compile(r"[^:：]{1,14}[:：] ?(?:re ?: ?)?(?=.)")


def home_of(mail: Mail, linked: Linked) -> Case | None:
    """None if it starts a case of its own."""
    if mail.automated_because:
        return _answered_as_the_mailbox(mail, linked) if mail.kind == "own" and is_colleagues(mail) else None
    return next((c for c in _candidates(mail, linked) if not is_aside(c, mail) or can_take_aside(c, mail)), None)


def _answered_as_the_mailbox(mail: Mail, linked: Linked) -> Case | None:
    """Any other mail from our own address stays ignored."""
    answered = (case for case in _about(mail, linked) if is_to_the_customer(case, mail))
    return next((case for case in answered if is_aside(case, mail) and can_take_aside(case, mail)), None)


def _candidates(mail: Mail, linked: Linked) -> Iterator[Case]:
    """The surest first."""
    if is_colleagues(mail):
        yield from _about(mail, linked)
    yield from linked([link(mail.customer, id_) for id_ in reversed(mail.references)])
    # Greylisting can deliver a follow-up before the mail that it follows.
    for case in linked([link(mail.customer, mail.message_id)]):
        namesakes = [known for known in case.mails if known.message_id == mail.message_id]
        if not namesakes or any(_may_be_its_copy(mail, known) for known in namesakes):
            yield case
    if not is_colleagues(mail):
        yield from (case for case in in_its_thread(mail, linked) if _was_copied(mail.customer, case))
    if mail.topic and mail.customer and mail.reply_to:
        named = topic_link(mail.customer, mail.reply_to, mailbox_for(mail), mail.topic)
        yield from (case for case in linked([named]) if _goes_on(case, mail))
        # No list of the words for "Re:" is complete.
        bare = [topic_link(mail.customer, mail.reply_to, mailbox_for(mail), topic) for topic in _unprefixed(mail.topic)]
        yield from (case for case in linked(bare) if _is_recent(case, mail))
    if mail.replying and not is_colleagues(mail):
        yield from (case for case in _on_its_subject(mail, mail.copies, linked) if _was_copied(mail.customer, case))


def in_its_thread(mail: Mail, linked: Linked) -> list[Case]:
    """Whoever their customers are."""
    ids = [*reversed(mail.references[1:][-_MOST_IDS:]), *mail.references[:1]]
    # By its recipients too, since a case that an earlier release closed has no open links.
    recipients = [link(address, id_) for address in mail.copies[:_MOST_RECIPIENTS] for id_ in ids]
    return linked([*recipients, *map(open_link, ids)])


def beside(case: Case, linked: Linked) -> list[Case]:
    """Other cases in its thread. A list may have brought its writer in, or an answer may have overtaken its mail."""
    found = []
    for mail in case.unanswered:
        overtaking = [link(address, mail.message_id) for address in mail.copies[:_MOST_RECIPIENTS] if mail.message_id]
        found += [*in_its_thread(mail, linked), *linked(overtaking)]
    return [other for other in found if other.id != case.id]


def _about(mail: Mail, linked: Linked) -> Iterator[Case]:
    """The cases that a colleague's mail may be about."""
    found = in_its_thread(mail, linked)
    yield from (case for case in found if is_to_the_customer(case, mail))
    yield from (case for case in found if is_aside(case, mail) or case.status not in CLOSED)
    yield from _on_its_subject(mail, mail.to, linked)


def _on_its_subject(mail: Mail, recipients: list[str], linked: Linked) -> list[Case]:
    """Those people's recent cases."""
    named = [topic_link(to, to, mailbox_for(mail), mail.topic) for to in recipients[:_MOST_RECIPIENTS] if mail.topic]
    return [case for case in linked(named) if _is_recent(case, mail)]


def _may_be_its_copy(mail: Mail, known: Mail) -> bool:
    """A group or a gateway may have added a tag, a banner or a footer. Should it be new after all, it is still read."""
    return bool(mail.date) and mail.date == known.date and (mail.topic in known.topic or known.topic in mail.topic)


def _unprefixed(topic: str) -> list[str]:
    shorter: list[str] = []
    while len(shorter) < _MOST_PREFIXES and (prefix := _ANY_PREFIX.match(topic)):
        shorter.append(topic := topic[prefix.end() :])
    return shorter


def _was_copied(address: str, case: Case) -> bool:
    """Knowing a Message-ID is not enough."""
    named = [*(mail.copies for mail in case.mails), *(reply.to for reply in case.replies)]
    return any(address in recipients for recipients in named)


def _goes_on(case: Case, mail: Mail) -> bool:
    """Once it is answered, the same subject may well be a new question, unless the mail is a reply."""
    crossed = any(mail.came_at < reply.at for reply in case.replies)
    replying = mail.replying or Hold.WROTE_BACK in mail.holds
    return _is_recent(case, mail) and (case.status not in CLOSED or replying or crossed)


def _is_recent(case: Case, mail: Mail) -> bool:
    moments = [*(known.came_at for known in case.mails), *(reply.at for reply in case.replies)]
    return any(abs(mail.came_at - moment) <= SAME_SUBJECT_FOR for moment in moments)
