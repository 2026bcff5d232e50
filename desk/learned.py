"""Everything that has been learned, of whatever kind: listing it, and removing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from heapq import merge
from itertools import islice
from typing import Literal

from redis import Redis

from cases.errors import Refused
from cases.storage.examples import Examples
from cases.storage.lessons import Lessons
from cases.storage.needless import NeedlessHolds

Kind = Literal["intent", "lesson", "needless"]

_UNDATED = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Learned:
    id: str
    kind: Kind
    origin: str
    teaches: str
    at: datetime | None
    subject: str
    body: str
    sender: str
    case_id: str = ""
    answer: str = ""

    def has(self, words: Sequence[str]) -> bool:
        fields = (self.origin, self.teaches, self.subject, self.body, self.sender, self.case_id, self.answer)
        text = " ".join(fields).casefold()
        return all(word in text for word in words)


def listed(redis: Redis, kind: Kind | None = None, words: str = "", limit: int | None = None) -> list[Learned]:
    """The newest first, and those without a date last."""
    readers = {"intent": _intents, "lesson": _lessons, "needless": _needless}
    each = merge(*(read(redis) for name, read in readers.items() if kind in (None, name)), key=_date, reverse=True)
    wanted = words.casefold().split()
    return list(islice((learned for learned in each if learned.has(wanted)), limit))


def remove(redis: Redis, prefixes: Sequence[str]) -> dict[str, Kind]:
    """All or none. Returns the full ids."""
    examples, lessons, needless = Examples(redis), Lessons(redis), NeedlessHolds(redis)
    kinds: dict[str, Kind] = dict.fromkeys(examples.ids(), "intent")
    kinds.update(dict.fromkeys(lessons.ids(), "lesson"))
    kinds.update(dict.fromkeys((hold.id for hold in needless.all()), "needless"))
    chosen: dict[str, Kind] = {}
    for prefix in (given.strip().lower() for given in prefixes):
        found = [id_ for id_ in kinds if prefix and id_.startswith(prefix)]
        if not found:
            raise Refused(f'No example has the id "{prefix}", so nothing was removed. `triage examples` lists them.')
        if len(found) > 1:
            raise Refused(f'"{prefix}" starts several ids, so nothing was removed. Give more of the id.')
        chosen[found[0]] = kinds[found[0]]
    for kind, store in (("intent", examples), ("lesson", lessons), ("needless", needless)):
        store.remove([id_ for id_ in chosen if chosen[id_] == kind])
    return chosen


def _date(learned: Learned) -> datetime:
    return learned.at or _UNDATED


def _intents(redis: Redis) -> Iterator[Learned]:
    dates, found = Examples(redis).dates(), []
    for e in Examples(redis).all():
        origin, teaches = "corrected" if e.sender else "file", ", ".join(filter(None, (e.intent, e.urgency)))
        found.append(Learned(e.key, "intent", origin, teaches, dates.get(e.key), e.subject, e.body, e.sender))
    return iter(sorted(found, key=_date, reverse=True))


def _lessons(redis: Redis) -> Iterator[Learned]:
    for s in Lessons(redis).each(Lessons(redis).ids()[::-1]):
        teaches, at = ", ".join(s.articles), s.at.astimezone(UTC)
        yield Learned(s.id, "lesson", s.origin, teaches, at, s.subject, s.body, s.sender, s.case_id, s.answer)


def _needless(redis: Redis) -> Iterator[Learned]:
    for h in sorted(NeedlessHolds(redis).all(), key=lambda hold: hold.at, reverse=True):
        mail, senders = h.passages[0], ", ".join(h.senders)
        yield Learned(h.id, "needless", "reviewer", h.hold, h.at, mail.subject, mail.body, senders, h.case_id)
