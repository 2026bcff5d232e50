"""Learns from each decision and each colleague's answer. The store notes which cases have one to learn from."""

import logging
import time
from collections.abc import Iterator, Mapping
from typing import cast

from redis import RedisError

from backends.knowledge import KnowledgeBase
from cases.errors import NeedsPerson
from cases.events import Happened
from cases.model import SYSTEM, Case, Draft, Mail
from cases.storage import keys
from cases.storage.lease import leased
from cases.storage.lessons import Lesson, Lessons, Origin
from cases.storage.store import CaseStore
from judgement.learned.teaching import Exchange, lesson_from, lesson_id

log = logging.getLogger(__name__)

_SECONDS = 2.0  # a round takes up an outside worker
_MOST_CASES = 100


def learn_from_decisions(store: CaseStore, docs: KnowledgeBase | Mapping[str, KnowledgeBase]) -> None:
    """`docs` may go by mailbox. A case whose mailbox is not among them teaches nothing."""
    deadline = time.monotonic() + _SECONDS
    cases = store.redis.zrange(keys.LESSONS_OWED, 0, _MOST_CASES - 1, withscores=True)
    for owed, score in cast(list[tuple[bytes, float]], cases):
        # Under the lease, so that `forget` cannot erase the case between our reading and our writing.
        with leased(store.redis, case_id := owed.decode()) as lease:
            if lease:
                try:
                    case = store.peek(case_id)
                    own = docs.get(case.mailbox) if case and isinstance(docs, Mapping) else docs
                    Lessons(store.redis).put(lessons_of(case, own) if case and isinstance(own, KnowledgeBase) else [])
                except NeedsPerson:
                    continue  # its articles cannot be read just now, so it stays owed
                except RedisError:
                    raise
                except Exception as error:  # one case must not hold up all that are behind it
                    log.error("case=%s was not learned from", case_id, exc_info=error)
                store.note_learned(case_id, score)
        if time.monotonic() > deadline:
            return


def lessons_of(case: Case, docs: KnowledgeBase) -> Iterator[Lesson]:
    """One for each of the last mails that a person dealt with. Our own automatic replies teach nothing."""
    dealt_with = {reply.answers for reply in case.replies} | {draft.answers for draft in case.drafts}
    for mail in [mail for mail in case.mails if mail.key in dealt_with and not mail.fixed_ticket][-2:]:
        ours = [draft for draft in case.drafts if draft.answers == mail.key and draft.by == SYSTEM]
        if not (outcome := _outcome(case, mail, ours)):
            continue
        origin, answer, fits = outcome
        asked = _asked_in(case, mail)
        exchange = Exchange(asked[0].subject, "\n\n".join(m.text for m in asked), answer, mail.came_at, mail.customer)
        offered = [source.article for draft in ours for source in draft.sources[:1]]
        if lesson := lesson_from(exchange, docs, origin, fits=fits, offered=offered):
            # With a wrong reply's text, so that `learn --mail` knows its copy in Sent and does not take it for right.
            told = next((r.text for r in case.replies if r.answers == mail.key and origin == "wrong"), lesson.answer)
            lesson.gist.mailbox = case.mailbox
            yield lesson.model_copy(update={"id": lesson_id(case.id, mail.key), "case_id": case.id, "answer": told})


def _outcome(case: Case, mail: Mail, ours: list[Draft]) -> tuple[Origin, str, list[str]] | None:
    """What the person did, what they answered, and the articles that they vouched for."""
    last = ours[-1] if ours else None
    if any(
        event.kind == Happened.WRONG and event.draft is not None and case.drafts[event.draft] in ours
        for event in case.events
    ):
        return "wrong", "", []
    reply = next((r for r in reversed(case.replies) if r.answers == mail.key and r.by != SYSTEM and r.final), None)
    if reply and reply.draft is None:
        return "colleague", reply.text, []
    if reply and last and reply.text == last.text:
        return "approved", reply.text, [source.article for source in last.sources[: max(len(case.requests), 1)]]
    if reply:
        return "edited" if last else "written", reply.text, []
    if last and last.outcome == "rejected":
        return "rejected", "", []
    chosen = [event.article for event in case.newest_events if event.article] if mail is case.mail else []
    return ("chosen", "", chosen[-1:]) if chosen else None


def _asked_in(case: Case, last: Mail) -> list[Mail]:
    """The mails since the answer before this one."""
    answered, mails = {reply.answers for reply in case.replies}, case.mails[: case.mails.index(last)]
    start = max((place + 1 for place, mail in enumerate(mails) if mail.key in answered), default=0)
    return [*(mail for mail in mails[start:] if not mail.aside), last]
