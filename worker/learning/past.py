"""Learns from the answers that the team gave in the past."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from redis import Redis

from backends.knowledge import KnowledgeBase
from cases.model import FIRST_MAILBOX
from cases.storage.examples import text_key
from cases.storage.lessons import Lesson, Lessons
from judgement.learned.teaching import Exchange, lesson_from

_BATCH = 20  # about a second's work
_DAY = 86_400


class Skip(Enum):
    ALREADY_KNOWN = "already known"
    NO_ANSWER = "with no answer from a person"
    NO_QUESTION = "with no question"
    TOO_OLD = "older than retention_days"
    UNREADABLE = "could not be read"


@dataclass
class Tally:
    learned: Counter[str] = field(default_factory=Counter)  # by how the article was found
    skipped: Counter[Skip] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.learned.total() + self.skipped.total()


def learn_past(
    redis: Redis,
    docs: KnowledgeBase,
    exchanges: Iterable[Exchange | Skip],
    retention_days: float | None = None,
    mailbox: str = FIRST_MAILBOX,
) -> Tally:
    """Stores as it goes, and passes over what is known, so that a second run takes up where the first was cut off."""
    lessons, tally = Lessons(redis), Tally()
    known = set(ids := lessons.ids())
    # A case's lesson has another id, and its answer lies in the Sent folder too.
    from_cases = {_told(lesson) for lesson in lessons.each(ids) if lesson.case_id}
    oldest = time.time() - retention_days * _DAY if retention_days else float("-inf")

    def lesson_in(exchange: Exchange) -> Lesson | Skip:
        if not exchange.answer.strip():
            return Skip.NO_ANSWER
        if exchange.id in known or _told(exchange) in from_cases:
            return Skip.ALREADY_KNOWN
        if exchange.at.timestamp() <= oldest:
            return Skip.TOO_OLD
        return lesson_from(exchange, docs) or Skip.NO_QUESTION

    batch: list[Lesson] = []
    with docs.unchanging():
        try:
            for exchange in exchanges:
                lesson = exchange if isinstance(exchange, Skip) else lesson_in(exchange)
                if isinstance(lesson, Skip):
                    tally.skipped[lesson] += 1
                    continue
                lesson.gist.mailbox = mailbox
                known.add(lesson.id)
                tally.learned[lesson.found_by] += 1
                batch.append(lesson)
                if len(batch) == _BATCH:
                    lessons.put(batch)
                    batch.clear()
        finally:
            lessons.put(batch)
    return tally


def _told(one: Lesson | Exchange) -> tuple[str, str]:
    return one.sender.lower(), text_key("", one.answer)
