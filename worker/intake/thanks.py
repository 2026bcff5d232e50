"""Knows a plain thank-you before it is stored, so that its case is not open even for a moment."""

import logging
from collections.abc import Sequence

from backends.encoders.files import is_fetched
from backends.encoders.inference import EMBEDDER
from cases.belonging import home_of
from cases.conversation import may_stay_closed, subject_reference
from cases.holds import Hold
from cases.model import Case, Mail
from cases.storage.store import CaseStore
from judgement.said import is_plain_thanks, what_was_said
from judgement.said.thanks import awaits_an_answer
from mail.reading.gestures import REACTION
from mail.reading.notices import untagged

log = logging.getLogger(__name__)

# These only speak against an automatic reply, and there will be none.
_NO_MATTER = {Hold.WROTE_BACK, Hold.DEALT_WITH, Hold.NO_AUTO_REPLY, Hold.REPLY_TO_DIFFERS, Hold.ONLY_COPIED}


def says_more_than_a_reaction(store: CaseStore, mail: Mail) -> bool:
    """A thumbs-up can accept an offer, and an emoji can stand under a new subject that is the request."""
    if mail.automated_because != REACTION or not (case := _followed_up(store, mail)):
        return False
    same_subject = subject_reference(untagged(mail.subject)) == subject_reference(untagged(case.mail.subject))
    return not same_subject or any(awaits_an_answer(reply.text) for reply in case.replies[-1:])


def _followed_up(store: CaseStore, mail: Mail) -> Case | None:
    """The sender's own case, as if a person had written the mail."""
    case = home_of(mail.model_copy(update={"automated_because": ""}), store.linked) if mail.replying else None
    return case if case and any(known.customer == mail.customer and not known.aside for known in case.mails) else None


def only_thanks(store: CaseStore, mail: Mail, own_phrases: Sequence[str]) -> bool:
    if mail.automated_because or not mail.holds.keys() <= _NO_MATTER:
        return False
    case = _followed_up(store, mail)
    if not case or not may_stay_closed(case, mail) or not is_fetched(EMBEDDER):  # a download must not stall the intake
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
