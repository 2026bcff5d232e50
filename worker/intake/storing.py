"""Puts a parsed mail where it belongs: in a new case, in its conversation, or against the reply that bounced."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cases.conversation import add_bounce, link
from cases.errors import Refused
from cases.holds import Hold
from cases.model import Case, Mail
from cases.storage.restored import may_predate_restore
from cases.storage.store import CaseStore
from judgement.holds.glance import looks_urgent
from mail.compose import case_of_reply
from worker.intake.thanks import only_thanks, says_more_than_a_reaction
from worker.queues import Waker

log = logging.getLogger(__name__)

MAX_STORED_BYTES = 64 * 1024
_ADDRESS = re.compile(r"[^\s<>;,]+@[\w.-]*\w")


def take_in(store: CaseStore, waker: Waker, mail: Mail, raw: bytes, own_phrases: Sequence[str] = ()) -> Case | None:
    """None if the mail was stored before."""
    # Before the bounce itself is stored, so that a crash between the two steps repeats this one instead of losing it.
    for message_id in mail.undelivered:
        colleagues = store.linked(
            [link(address.lower(), message_id) for address in _ADDRESS.findall(mail.bounce_detail)]
        )
        for case_id in filter(None, [case_of_reply(message_id), *(case.id for case in colleagues)]):
            with suppress(Refused):  # not a case of this installation
                store.update(case_id, partial(add_bounce, message_id=message_id, detail=mail.bounce_detail))
    if any(map(case_of_reply, mail.references)):
        mail.holds[Hold.WROTE_BACK.value] = ""  # even from another address, which joins no case
    if may_predate_restore(store.redis, mail):
        mail.holds[Hold.RESTORED.value] = ""
    if says_more_than_a_reaction(store, mail):
        mail.kind, mail.automated_because = "human", ""
    else:
        mail.only_thanks = only_thanks(store, mail, own_phrases)
    mail.looks_urgent = not mail.automated_because and looks_urgent(mail.subject, mail.text)
    # Large attachments stay in the mailbox.
    case = store.add(mail, raw[:MAX_STORED_BYTES])
    if case:
        log.info("case=%s received mail %d", case.id, len(case.mails))
        waker.case(case.id)
    return case
