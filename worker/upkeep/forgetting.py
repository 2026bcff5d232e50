"""Erases a person from everything that we store. It is safe to run again after it was cut off."""

import logging
import math
import time
from dataclasses import dataclass
from functools import partial
from typing import cast

from pydantic import BaseModel
from redis import Redis
from redis.client import Pipeline

from backends.bugs import records as bugs
from cases.errors import NeedsPerson, Refused
from cases.holds import Hold
from cases.lifecycle import Move
from cases.mentions import ERASED, NO_SOURCE, Mentions
from cases.model import IN_PROGRESS, Case, Mail, Status, Upload
from cases.storage import keys
from cases.storage.answers import SavedAnswer, SavedAnswers
from cases.storage.batches import forget_cases
from cases.storage.disk import rewrite_files
from cases.storage.examples import Example, Examples, text_key
from cases.storage.lease import leased
from cases.storage.lessons import Lessons
from cases.storage.limits import forget_limit, sender_limit_name
from cases.storage.needless import NeedlessHolds
from cases.storage.store import CaseStore
from cases.storage.threads import Threads
from cases.storage.uploads import drop_uploads, needed_uploads, read_uploads
from judgement.learned.teaching import lesson_id
from judgement.said import what_was_said
from worker.health.alerts.memory import forget_told
from worker.setup.bugs import open_bugs
from worker.setup.settings import Settings
from worker.upkeep.housekeeping import drop_finished_runs

log = logging.getLogger(__name__)

LEASE_PATIENCE = 180.0  # seconds; a worker may be waiting for the model


@dataclass
class Erased:
    cases: int = 0
    mentions: int = 0  # other people's cases that named them
    examples: int = 0
    bug_reports: int = 0
    disk_problem: str = ""


def forget(redis: Redis, settings: Settings, address: str, patience: float = LEASE_PATIENCE) -> Erased:
    store, person, ledger = CaseStore(redis), Mentions(address), open_bugs(settings, redis)
    # The ledger first, so that no new notice is drafted for them.
    erased = Erased(bug_reports=ledger.forget(address))
    found = [
        case
        for case, raws in store.with_raw_mail(store.ids(Status))
        if _names(person, case, raws) or _uploads_naming(person, redis, case)
    ]
    erased.examples = _erase_examples(redis, person, found) + _erase_lessons(redis, person, found)
    forget_cases(redis, [case.id for case in found])
    left, deadline = [case.id for case in found], time.monotonic() + patience
    while (
        left := [id_ for id_ in left if not _erase_case(store, person, id_, erased)]
    ) and time.monotonic() < deadline:
        time.sleep(0.1)
    erased.bug_reports += ledger.forget(address)  # what a worker filed meanwhile
    erased.examples += _erase_lessons(redis, person, found)  # what a worker learned meanwhile
    _erase_from_others_bugs(redis, person)
    store.unlink(person.in_text)
    forget_limit(redis, sender_limit_name(person.address))
    drop_finished_runs(store, math.inf)
    _erase_notes(redis, person, {case.id for case in found if not store.peek(case.id)})
    if left:
        raise Refused(f"A worker is still busy with case {', '.join(left)}. The rest is erased. Run this again.")
    erased.disk_problem = rewrite_files(redis)
    return erased


def _is_theirs(person: Mentions, mail: Mail) -> bool:
    return person.address in (mail.sender.lower(), mail.customer.lower())


def _names(person: Mentions, case: Case, raws: list[bytes]) -> bool:
    return person.taken_out_of(case) != case or any(map(person.in_mail, raws))


def _uploads_naming(person: Mentions, redis: Redis, case: Case) -> list[Upload]:
    files = read_uploads(redis, needed_uploads(case))
    return [upload for upload, data in files if person.in_text(data.decode(errors="replace"))]


def _their_texts(person: Mentions, cases: list[Case]) -> set[str]:
    """An example from a file has no sender, but may have their words."""
    mails = [mail for case in cases for mail in case.mails if _is_theirs(person, mail)]
    texts = {text_key(mail.subject, mail.text) for mail in mails}
    try:
        return texts | {text_key(*what_was_said(mail.subject, mail.text)[:2]) for mail in mails}
    except NeedsPerson as error:
        log.warning("Examples with no sender were looked for by the whole mail only. %s", error)
        return texts


def _erase_examples(redis: Redis, person: Mentions, cases: list[Case]) -> int:
    texts = _their_texts(person, cases)

    def has_their_words(example: Example) -> bool:
        return (not example.sender and example.key in texts) or person.in_text(f"{example.subject}\n{example.body}")

    needless = [
        hold.id
        for hold in NeedlessHolds(redis).all()
        if person.address in hold.senders
        or any(person.in_text(f"{part.subject}\n{part.body}") for part in hold.passages)
        or any(person.in_text(words) for part in hold.passages for _, words in part.signs)
    ]
    NeedlessHolds(redis).remove(needless)
    return len(needless) + Examples(redis).erase(person.address, also=has_their_words)


def _erase_lessons(redis: Redis, person: Mentions, cases: list[Case]) -> int:
    lessons, theirs = Lessons(redis), _their_texts(person, cases)
    erased = {
        lesson.id: lesson.gist.voter
        for lesson in lessons.each(lessons.ids())
        if person.in_text(f"{lesson.sender}\n{lesson.subject}\n{lesson.body}\n{lesson.answer}")
        or (not lesson.sender and text_key(lesson.subject, lesson.body) in theirs)
    }
    # First, since only the lessons tell whose questions those are.
    answers = _erase_from_answers(redis, person, {lesson_id(person.address), *erased.values()})
    lessons.remove(erased)
    return len(erased) + answers


def _erase_from_answers(redis: Redis, person: Mentions, askers: set[str]) -> int:
    """A saved answer is the team's and stays, without their questions. One that named them must be reworded."""

    def take_out(answer: SavedAnswer) -> None:
        kept = [q for q in answer.questions if answer.askers.get(q) not in askers and not person.in_text(q)]
        answer.questions, answer.askers = kept, {q: asker for q, asker in answer.askers.items() if q in kept}
        answer.retired |= person.in_text(answer.text)
        for name, value in person.taken_out_of(answer):
            setattr(answer, name, value)

    answers = SavedAnswers(redis)
    theirs = [
        answer.id
        for answer in answers.listed(retired_too=True)
        if askers.intersection(answer.askers.values()) or person.taken_out_of(answer) != answer
    ]
    for id_ in theirs:
        answers.update(id_, take_out)
    return len(theirs)


def _erase_case(store: CaseStore, person: Mentions, case_id: str, erased: Erased) -> bool:
    """False while a worker has it."""

    def is_about_them(case: Case) -> bool:
        mails = [mail for mail in case.mails if not mail.aside]
        return all(_is_theirs(person, mail) or mail.kind in ("bounce", "feedback_report") for mail in mails)

    with leased(store.redis, case_id) as lease:
        if lease is None:
            return False
        if case := store.remove(case_id, only_if=is_about_them):
            erased.cases += 1
            Threads(store.redis).drop(case_id, case.run, keep_steps=False)
        elif case := store.peek(case_id):
            erased.mentions += 1
            # First, since afterwards nothing tells which mails named them beyond the start that is stored.
            for mail in case.mails:
                if person.taken_out_of(mail) != mail or person.in_mail(store.raw_mail(mail.key)):
                    store.replace_raw_mail(mail.key, NO_SOURCE)
            drop_uploads(store.redis, _uploads_naming(person, store.redis, case))
            if person.taken_out_of(case) != case:
                case = store.update(case_id, partial(_take_out, person))
                Threads(store.redis).drop(case_id, case.run - 1, keep_steps=True)
    forget_cases(store.redis, [case_id])
    return True


def _take_out(person: Mentions, case: Case) -> None:
    """From another person's case. It gets a new run, because its checkpoints hold the old text."""
    decided, reply_to = case.decision, case.mail.reply_to
    for index, mail in enumerate(case.mails):
        if mail.forwarded_by == person.address:
            mail.forwarded_by, mail.note = ERASED, ""
        if _is_theirs(person, mail):
            kept = mail.model_dump(include={"key", "received_at", "arrived_at", "aside", "only_thanks"})
            case.mails[index] = Mail(text=ERASED, **kept)
        if _is_theirs(person, mail) and not mail.aside:
            case.topic = case.summary = ""
            case.requests, case.first_requests, case.customer, case.customer_id = [], [], None, ""
    for reply in case.replies:
        reply.refused = {to: why for to, why in reply.refused.items() if not person.in_text(to)}
        if person.in_mail(reply.unfiled.encode()):
            reply.unfiled = ""
    for name, value in person.taken_out_of(case):
        setattr(case, name, value)
    for reply in filter(None, [*case.replies, case.receipt]):
        reply.to = reply.to or [ERASED]
    if not case.finished and reply_to and not case.mail.reply_to:
        case.hold(Hold.NO_ADDRESS)
    if case.status is Status.PARKED:
        case.move(Move.REPARKED)
    elif case.has_claim or case.status not in IN_PROGRESS:
        case.run += 1
    elif not decided:
        case.move(Move.REQUEUED)
    elif decided == case.decision and case.mail.reply_to:
        case.run += 1
        case.wake()
    else:  # this is no longer what the reviewer decided on
        case.move(Move.REPARKED)


def _erase_notes(redis: Redis, person: Mentions, removed: set[str]) -> None:
    """What reviewers, the schedule and the alerts noted of their cases, and a server's complaint that names them."""
    for pattern in keys.CASE_NOTES if removed else []:
        for key in redis.scan_iter(pattern, count=2000):
            redis.hdel(key, *removed)
    forget_told(redis, removed)
    for part, pulse in redis.hscan_iter(keys.HEALTH):
        if person.in_text(cast(bytes, pulse).decode()):
            redis.hdel(keys.HEALTH, part)


def _erase_from_others_bugs(redis: Redis, person: Mentions) -> None:
    ledger = bugs.BugRecords(redis)
    _erase_from_hash(redis, person, keys.BUGS_WORDINGS, bugs.StoredWording)
    for bug in ledger.listed(keys.BUGS):
        _erase_from_hash(redis, person, keys.bug_reporters(bug.id), bugs.Reporter)
        if person.in_text(bug.title):
            ledger.update(bug.id, lambda bug: setattr(bug, "title", person.taken_out_of(bug).title))


def _erase_from_hash(redis: Redis, person: Mentions, key: str, kind: type[BaseModel]) -> None:
    def attempt(field: bytes, pipe: Pipeline) -> None:
        if stored := cast(bytes | None, pipe.hget(key, field)):
            pipe.multi()
            pipe.hset(key, field, person.taken_out_of(kind.model_validate_json(stored)).model_dump_json())

    for field, stored in redis.hscan_iter(key, count=500):
        if person.taken_out_of(document := kind.model_validate_json(stored)) != document:
            redis.transaction(partial(attempt, cast(bytes, field)), key)
