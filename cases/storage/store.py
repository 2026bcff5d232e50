"""Cases in Redis. A case, its audit trail and its places in the indexes change in one transaction."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import cast

from redis import Redis, WatchError
from redis.client import Pipeline

from cases.belonging import home_of
from cases.conversation import add_mail, is_copy, is_open_link, link, links, mailbox_for
from cases.errors import LeaseLost, Refused
from cases.events import TEACHING, Happened
from cases.evidence import evidence_of
from cases.model import SYSTEM, Case, Event, Mail, Status, new_id
from cases.records import Change
from cases.storage import keys
from cases.storage.connection import atomically, texts
from cases.storage.documents import copy_of, from_document, to_document
from cases.storage.evidence import add_entries
from cases.storage.indexing import index_case, unindex_case
from cases.storage.lease import Lease
from cases.storage.one_way import raise_score
from cases.storage.packing import pack, unpack
from cases.storage.uploads import keep_uploads
from cases.storage.webhooks import record_news

_CHUNK = 200
_RANK_STEP = 1e10  # more seconds than any timestamp has, so urgency sorts before age
_DROP_OWN_LINK = "if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end"


def stamp(case: Case) -> str:
    """For a case that needs a person: a word that is new at each write, and the ticket if it is a "fixed" notice."""
    return f"{new_id()} {case.mails[0].fixed_ticket}" if case.needs_person else ""


def most_urgent_first(case: Case) -> float:
    return case.rank * _RANK_STEP + case.mails[0].received_at.timestamp()


def _scores(case: Case) -> dict[str, float | None]:
    """Its place in each index, or None where it has none."""
    return {
        keys.status(case.status): case.mails[0].received_at.timestamp(),
        keys.NEEDS_PERSON: most_urgent_first(case) if case.needs_person else None,
        keys.ARRIVALS: case.began_at.timestamp(),
        keys.DUE: case.wake_at,
        keys.SNOOZED: case.snoozed_until,
        keys.DUE_FIRST: case.wake_at if case.goes_first else None,
        keys.DUE_OUTSIDE: case.wake_at if case.outside_step else None,
        keys.UNFILED_REPLIES: next((r.at.timestamp() for r in case.replies if r.unfiled), None),
        keys.MODEL_QUEUE: most_urgent_first(case) if case.model_wait_since else None,
    }


def _teaches(case: Case, event: Event) -> bool:
    return event.kind in TEACHING and not (event.kind == Happened.SENT and case.replies[-1].by == SYSTEM)


class CaseStore:
    def __init__(self, redis: Redis, lease: Lease | None = None) -> None:
        """With a lease, writes fail once it is lost, so a worker that was frozen cannot undo its successor's work."""
        self.redis = redis
        self._lease = lease

    def add(self, mail: Mail, raw: bytes) -> Case | None:
        """Store a mail in the case that it follows up, or else in a new one. None if it is already stored."""

        def attempt(pipe: Pipeline) -> Case | None:
            if self._knows(pipe, mail):
                return None
            person = "" if mail.automated_because else mail.customer
            knowing_its_id = self._linked(pipe, [link(person, mail.message_id)])
            if any(is_copy(mail, case) for case in knowing_its_id):
                pipe.sadd(keys.SEEN_MAIL, mail.key)  # it must stay a copy after its case is removed
                return None
            if before := home_of(mail, partial(self._linked, pipe)):
                pipe.watch(keys.case(before.id))  # type: ignore[no-untyped-call]
                found, before = before, self._peek(pipe, before.id)
                if not before or (before.status, before.has_claim) != (found.status, found.has_claim):
                    raise WatchError  # removed or moved on this moment, so the mail may belong elsewhere
                case = before.model_copy(deep=True)
                add_mail(case, mail)
            else:
                while pipe.exists(keys.case((case := Case(mailbox=mailbox_for(mail), mails=[mail])).id)):
                    pass
                case.log(Happened.RECEIVED)
            pipe.multi()
            if case.mails[-1].key == mail.key:
                pipe.set(keys.raw_mail(mail.key), pack(raw))
            else:  # it is a colleague's reply
                pipe.sadd(keys.SEEN_MAIL, mail.key)
            self._write(pipe, case, before)
            return case

        return atomically(self.redis, attempt, keys.raw_mail(mail.key), keys.LINKS)

    def add_once(self, case: Case) -> bool:
        """Store a case that no new mail gave rise to. False if one for its mail's key is stored already."""

        def attempt(pipe: Pipeline) -> bool:
            if self._knows(pipe, case.mail):
                return False
            while pipe.exists(keys.case(case.id)):
                case.id = new_id()
            pipe.multi()
            pipe.set(keys.raw_mail(case.mail.key), b"")
            self._write(pipe, case, None)
            return True

        return atomically(self.redis, attempt, keys.raw_mail(case.mail.key))

    def update(self, case_id: str, change: Change, *, even_if_late: bool = False) -> Case:
        lease = None if even_if_late else self._lease

        def attempt(pipe: Pipeline) -> Case:
            if lease and cast(bytes | None, pipe.get(lease.key)) != lease.token:
                raise LeaseLost(case_id)
            before = self._read(pipe, case_id)
            case = copy_of(before)
            change(case)
            pipe.multi()
            if case != before:
                self._write(pipe, case, before)
            return case

        watched = [keys.case(case_id), *([lease.key] if lease else [])]
        return atomically(self.redis, attempt, *watched)

    def get(self, case_id: str) -> Case:
        return self._read(self.redis, case_id)

    def peek(self, case_id: str) -> Case | None:
        """None if it has been removed."""
        return self._peek(self.redis, case_id)

    def raw_mail(self, key: str) -> bytes:
        return unpack(cast(bytes, self.redis.get(keys.raw_mail(key)) or b""))

    def with_raw_mail(self, ids: Iterable[str]) -> Iterator[tuple[Case, list[bytes]]]:
        """Like `each`, with the source of each of a case's mails."""
        remaining = self.each(ids)
        while cases := list(islice(remaining, _CHUNK)):
            raws = iter(self.redis.mget([keys.raw_mail(mail.key) for case in cases for mail in case.mails]))
            for case in cases:
                yield case, [unpack(cast(bytes, next(raws) or b"")) for _ in case.mails]

    def replace_raw_mail(self, key: str, raw: bytes) -> None:
        self.redis.set(keys.raw_mail(key), pack(raw), xx=True)

    def put_back(self, pipe: Pipeline, case: Case, raws: list[bytes]) -> None:
        """Write a case from a backup into a store that nothing else is using."""
        for mail, raw in zip(case.mails, raws, strict=True):
            pipe.set(keys.raw_mail(mail.key), pack(raw))
        self._write(pipe, case, None)
        pipe.zrem(keys.FINISHED_RUNS, case.thread_id)  # a backup holds no checkpoints

    def remove(self, case_id: str, only_if: Callable[[Case], bool]) -> Case | None:
        """Remove a case for good, and return it. Its checkpoints are left in the index of finished runs."""

        def attempt(pipe: Pipeline) -> Case | None:
            if not (case := self._peek(pipe, case_id)) or not only_if(case):
                return None
            named = list(links(case))
            owners = pipe.hmget(keys.LINKS, named) if named else []
            pipe.multi()
            for name, owner in zip(named, owners, strict=True):
                if owner == case.id.encode():
                    pipe.hdel(keys.LINKS, name)
            pipe.delete(keys.case(case.id), keys.steps(case.id), *(keys.raw_mail(mail.key) for mail in case.mails))
            pipe.sadd(keys.SEEN_MAIL, *(mail.key for mail in case.mails))
            for index in (keys.IDS, keys.CLOSED, *_scores(case)):
                pipe.zrem(index, case.id)
            pipe.hdel(keys.STAMPS, case.id)
            unindex_case(pipe, case.id)
            pipe.zadd(keys.FINISHED_RUNS, {case.thread_id: 0})
            keep_uploads(pipe, None, case)
            return case

        return atomically(self.redis, attempt, keys.case(case_id), keys.LINKS)

    def add_missing_links(self, ids: Iterable[str]) -> None:
        """For cases that were stored when `links` named fewer. Of two that claim a link, the first keeps it."""
        for case_id in ids:
            with suppress(ValueError, LookupError):  # a case that cannot be read keeps the links that it has
                if case := self.peek(case_id):
                    pipe = self.redis.pipeline(transaction=False)
                    for name in links(case):
                        pipe.hsetnx(keys.LINKS, name, case.id)
                    pipe.execute()

    def unlink(self, unwanted: Callable[[str], bool]) -> None:
        for name, _ in self.redis.hscan_iter(keys.LINKS, count=1000):
            if unwanted(cast(bytes, name).decode()):
                self.redis.hdel(keys.LINKS, name)

    def closed_before(self, moment: float, limit: int) -> list[str]:
        """By last activity, oldest first."""
        return texts(self.redis.zrangebyscore(keys.CLOSED, "-inf", moment, 0, limit))

    def find(self, prefix: str) -> Case:
        """The one case whose id starts with `prefix`."""
        start = b"[" + prefix.strip().lower().encode(errors="replace")
        ids = texts(self.redis.zrangebylex(keys.IDS, start, start + b"\xff", 0, 6)) if prefix.strip() else []
        if not ids:
            problem = f"No case has an id that starts with {prefix!r}."
            raise Refused(f"{problem} `triage list --all` shows the ids.").on_a_page(f"{problem} Search the queue.")
        if len(ids) > 1:
            raise Refused(f"{prefix!r} fits several cases, such as {', '.join(ids)}. Type more of the id.")
        return self.get(ids[0])

    def needing_person(self) -> list[Case]:
        """All of them, which may be many."""
        return list(self.each(self.needing_person_ids()))

    def needing_person_ids(self, limit: int = 0) -> list[str]:
        """Most urgent first. With no limit, all."""
        return texts(self.redis.zrange(keys.NEEDS_PERSON, 0, limit - 1))

    def needing_person_after(self, place: tuple[float, str], limit: int) -> tuple[int, list[tuple[float, str]]]:
        """How many come up to this `most_urgent_first` and id, which no case need have, and the places of the next."""
        pipe, score = self.redis.pipeline(transaction=False), place[0]
        pipe.zcount(keys.NEEDS_PERSON, "-inf", score)
        pipe.zrangebyscore(keys.NEEDS_PERSON, score, score)
        pipe.zrangebyscore(keys.NEEDS_PERSON, f"({score}", "+inf", 0, limit, withscores=True)
        count, level, later = pipe.execute()
        tied = [(score, id_) for id_ in texts(level) if id_ > place[1]]
        return count - len(tied), [*tied, *((at, id_.decode()) for id_, at in later)][:limit]

    def needing_person_at(self, index: int) -> tuple[float, str] | None:
        found = cast(list[tuple[bytes, float]], self.redis.zrange(keys.NEEDS_PERSON, index, index, withscores=True))
        return next(((score, id_.decode()) for id_, score in found), None)

    def stamps(self) -> dict[str, str]:
        """The `stamp` of each case that needs a person, most urgent first. One that is still in format 1 has none."""
        ids, stamps = self.needing_person_ids(), cast(dict[bytes, bytes], self.redis.hgetall(keys.STAMPS))
        return {id_: stamps.get(id_.encode(), b"").decode() for id_ in ids}

    def notices_needing_person(self) -> list[Case]:
        likely = (id_ for id_, stamp in self.stamps().items() if not stamp or stamp.partition(" ")[2])
        return [case for case in self.each(likely) if case.mails[0].fixed_ticket]

    def with_status(self, *statuses: Status) -> list[Case]:
        return sorted(self.each(self.ids(statuses)), key=most_urgent_first)

    def counts(self) -> dict[Status, int]:
        pipe = self.redis.pipeline(transaction=False)  # a full Redis 7.0 refuses any
        for status in Status:
            pipe.zcard(keys.status(status))
        return dict(zip(Status, pipe.execute(), strict=True))

    def needing_person_count(self) -> int:
        return self.redis.zcard(keys.NEEDS_PERSON)

    def model_queue_length(self) -> int:
        return self.redis.zcard(keys.MODEL_QUEUE)

    def oldest(self, *statuses: Status) -> Case | None:
        firsts = [id_ for status in statuses for id_ in texts(self.redis.zrange(keys.status(status), 0, 0))]
        return min(self._load(firsts), key=lambda case: case.mails[0].received_at, default=None)

    def ids(self, statuses: Iterable[Status], since: float | None = None, until: float | None = None) -> list[str]:
        """Oldest first, by when the first mail was stored: from `since`, up to but not including `until`."""
        low, high = "-inf" if since is None else since, "+inf" if until is None else f"({until}"
        pipe = self.redis.pipeline()
        for status in set(statuses):
            pipe.zrangebyscore(keys.status(status), low, high, withscores=True)
        return [id_.decode() for _, id_ in sorted((at, id_) for found in pipe.execute() for id_, at in found)]

    def each(self, ids: Iterable[str], at_once: int = _CHUNK) -> Iterator[Case]:
        """A few at a time. A case that has been removed is left out."""
        remaining = iter(ids)
        while chunk := list(islice(remaining, at_once)):
            yield from self._load(chunk)

    def linked(self, wanted: list[str]) -> list[Case]:
        """The cases that these entries of `cases.conversation.links` lead to, in their order."""
        return self._linked(self.redis, wanted)

    def with_unfiled_replies(self) -> list[Case]:
        return self._load(texts(self.redis.zrange(keys.UNFILED_REPLIES, 0, 999)))

    def due(self, before: float, limit: int) -> list[str]:
        return texts(self.redis.zrangebyscore(keys.DUE, "-inf", before, 0, limit))

    def snooze(self, case_id: str, until: float) -> None:
        """Keep a case that was just woken out of the next sweeps."""
        raise_score(self.redis, keys.DUE, case_id, until)

    def note_learned(self, case_id: str, events: float) -> None:
        """Unless the case has had more to teach since it had so many events."""
        script = "if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) == tonumber(ARGV[2]) then "
        self.redis.eval(script + "redis.call('ZREM', KEYS[1], ARGV[1]) end", 1, keys.LESSONS_OWED, case_id, events)

    def model_queue(self, limit: int) -> list[str]:
        """The cases that wait for the model, most urgent first."""
        return texts(self.redis.zrange(keys.MODEL_QUEUE, 0, limit - 1))

    @staticmethod
    def _knows(redis: Redis, mail: Mail) -> bool:
        return bool(redis.exists(keys.raw_mail(mail.key)) or redis.sismember(keys.SEEN_MAIL, mail.key))

    @staticmethod
    def _peek(redis: Redis, case_id: str) -> Case | None:
        return from_document(cast(bytes, stored)) if (stored := redis.get(keys.case(case_id))) else None

    def _read(self, redis: Redis, case_id: str) -> Case:
        if not (case := self._peek(redis, case_id)):
            raise Refused(f"There is no case {case_id}.")
        return case

    def _linked(self, redis: Redis, wanted: list[str]) -> list[Case]:
        found = filter(None, redis.hmget(keys.LINKS, wanted)) if wanted else []
        return self._load(dict.fromkeys(texts(found)))

    def _load(self, ids: Iterable[str]) -> list[Case]:
        names = [keys.case(id_) for id_ in ids]
        return [from_document(cast(bytes, stored)) for stored in (self.redis.mget(names) if names else []) if stored]

    @staticmethod
    def _write(pipe: Pipeline, case: Case, before: Case | None) -> None:
        pipe.set(keys.case(case.id), to_document(case))
        index_case(pipe, case, before)
        keep_uploads(pipe, case, before)
        if case.needs_person:
            pipe.hset(keys.STAMPS, case.id, stamp(case))
        else:
            pipe.hdel(keys.STAMPS, case.id)
        if before is None:
            pipe.zadd(keys.IDS, {case.id: 0})
        elif before.status != case.status:
            pipe.zrem(keys.status(before.status), case.id)
        if before and any(_teaches(case, event) for event in case.events[len(before.events) :]):
            pipe.zadd(keys.LESSONS_OWED, {case.id: len(case.events)})
        record_news(pipe, case, before)
        add_entries(pipe, list(evidence_of(case, before)) if before else [])
        had, has = links(before) if before else set(), links(case)
        for new_link in has - had:
            # An open link stays with its first case, or anyone could take it over by reusing a Message-ID.
            (pipe.hsetnx if is_open_link(new_link) else pipe.hset)(keys.LINKS, new_link, case.id)
        for old_link in had - has:
            pipe.eval(_DROP_OWN_LINK, 1, keys.LINKS, old_link, case.id)  # a later case may have it now
        if case.finished:
            pipe.zadd(keys.CLOSED, {case.id: case.last_activity.timestamp()})
            if not (before and before.finished and before.run == case.run):
                pipe.zadd(keys.FINISHED_RUNS, {case.thread_id: time.time()})
        elif before and before.finished:
            pipe.zrem(keys.CLOSED, case.id)
        for index, score in _scores(case).items():
            if score is None:
                pipe.zrem(index, case.id)
            else:
                pipe.zadd(index, {case.id: score})
