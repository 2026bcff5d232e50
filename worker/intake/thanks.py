"""Knows a plain thank-you before it is stored, so that its case is not open even for a moment."""

import logging
from collections.abc import Sequence

from cases.conversation import link, may_stay_closed, subject_reference
from cases.holds import Hold
from cases.model import Mail
from cases.storage.store import CaseStore
from judgement.said import is_plain_thanks, what_was_said

log = logging.getLogger(__name__)

# These only speak against an automatic reply, and there will be none.
_NO_MATTER = {Hold.WROTE_BACK, Hold.NO_AUTO_REPLY, Hold.REPLY_TO_DIFFERS}


def only_thanks(store: CaseStore, mail: Mail, own_phrases: Sequence[str]) -> bool:
    if mail.automated_because or not mail.holds.keys() <= _NO_MATTER:
        return False
    case = next(iter(store.linked([link(mail.customer, id_) for id_ in reversed(mail.references)])), None)
    if not case or not may_stay_closed(case, mail):
        return False
    try:
        said = what_was_said(mail.subject, mail.text, own_phrases)
        old, new = (
            subject_reference(subject) for subject in (what_was_said(case.mail.subject, "").subject, said.subject)
        )
        if new != old:  # then it is part of what they say
            said = said._replace(text=f"{new.partition(':')[2]}\n\n{said.text}")
        has_phrase = any(phrase.casefold() in said.text.casefold() for phrase in own_phrases)
        return not has_phrase and is_plain_thanks(said, after=case.replies[-1].text)
    except Exception as error:  # such as a missing encoder: it must not stop the intake, and a worker will name it
        log.warning("case=%s is reopened, since its new mail could not be judged: %s", case.id, type(error).__name__)
        return False
