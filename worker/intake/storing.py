"""Puts a parsed mail where it belongs: in a new case, in its conversation, or against the reply that bounced."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cases.belonging import in_its_thread
from cases.conversation import add_bounce, ids_of, is_colleagues, link, open_link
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
        # A colleague's reply, or ours under the id that a relay gave it.
        failed = [link(address.lower(), message_id) for address in _ADDRESS.findall(mail.bounce_detail)]
        linked = store.linked([*failed, open_link(message_id)])
        for case_id in filter(None, [case_of_reply(message_id), *(case.id for case in linked)]):
            with suppress(Refused):  # not a case of this installation
                store.update(case_id, partial(add_bounce, message_id=message_id, detail=mail.bounce_detail))
    thread = in_its_thread(mail, store.linked)
    replies = {id_ for case in thread for reply in case.replies for id_ in ids_of(reply)}
    if any(case_of_reply(id_) or id_ in replies for id_ in mail.references):
        mail.holds[Hold.WROTE_BACK.value] = ""  # even from another address, which joins no case
    if is_colleagues(mail) and (about := [case.id for case in thread if not is_colleagues(case.mail)]):
        mail.holds[Hold.COLLEAGUE.value] = f"It is about case {about[0]}."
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
