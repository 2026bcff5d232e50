"""Puts a report with the open bug that it describes, or starts a new one."""

import time
from typing import cast

import numpy as np
from numpy.typing import NDArray
from redis import WatchError
from redis.client import Pipeline

from backends.bugs.incidents import IncidentRule
from backends.bugs.records import Bug, BugRecords, Reporter, StoredWording
from backends.bugs.report import BugReport
from backends.bugs.sameness import Wording, same_bug, vector
from cases.holds import Trait, having
from cases.model import Mail, new_id
from cases.storage import keys
from cases.storage.connection import atomically, texts

_MAX_WORDINGS = 5
# Well over what a ticket shows, since redaction would not know an address that was cut in half.
_MAX_TITLE, _MAX_DESCRIPTION = 1000, 10_000
_MAX_MAIL_TEXT = 1000
_THREADING = {"key", "sender", "sender_name", "customer", "reply_to", "subject", "date", "message_id", "references"}

_Known = tuple[str, Wording, NDArray[np.float32]]


class Matcher:
    def __init__(self, bugs: BugRecords, tracker: str, rule: IncidentRule) -> None:
        self._bugs, self._tracker, self._rule = bugs, tracker, rule
        self._cache: tuple[object, dict[str, _Known]] = (None, {})

    def record(self, report: BugReport) -> Bug:
        if known := cast(bytes | None, self._bugs.redis.get(keys.bug_of_report(report.key))):
            return self._bugs.get(known.decode())  # before any encoder is loaded
        wording = Wording(report.title[:_MAX_TITLE], report.description[:_MAX_DESCRIPTION])
        embedding = vector(wording).astype(np.float32).tobytes()
        who, came_at = report.mail.customer.lower() or f"case:{report.case_id}", report.mail.came_at.timestamp()

        def attempt(pipe: Pipeline) -> Bug:
            if filed := cast(bytes | None, pipe.get(keys.bug_of_report(report.key))):
                return self._bugs.get(filed.decode())
            match = same_bug(wording, self._known(pipe))
            before = self._bugs.watch(pipe, match) if match else None
            if before and before.state != "open":
                raise WatchError  # closed this moment, so match again
            bug = (
                before.model_copy(deep=True)
                if before
                else Bug(tracker=self._tracker, title=wording.title, urgency=report.urgency)
            )
            reporter = self._count(pipe, bug, who, report)
            self._note_a_run(pipe, bug, who, came_at)
            pipe.multi()
            if len(bug.wordings) < _MAX_WORDINGS and who not in bug.wordings.values():
                bug.wordings[wording_id := new_id() + new_id()] = who
                stored = StoredWording(bug_id=bug.id, case_id=report.case_id, vector=embedding, **vars(wording))
                stored.confidential = report.confidential
                pipe.hset(keys.BUGS_WORDINGS, wording_id, stored.model_dump_json())
            pipe.set(keys.bug_of_report(report.key), bug.id)
            pipe.hset(keys.bug_reporters(bug.id), who, reporter.model_dump_json())
            pipe.zadd(keys.bug_arrivals(bug.id), {f"{came_at} {who}": came_at})
            self._bugs.write(pipe, bug, before)
            return bug

        # If another worker records a bug or this same report meanwhile, the match is made again.
        return atomically(self._bugs.redis, attempt, keys.BUGS_MATCHING_VERSION, keys.bug_of_report(report.key))

    @staticmethod
    def _count(pipe: Pipeline, bug: Bug, who: str, report: BugReport) -> Reporter:
        """A reporter's first mail is the one that a notice answers, unless its address is in doubt."""
        if stored := cast(bytes | None, pipe.hget(keys.bug_reporters(bug.id), who)):
            if not (reporter := Reporter.model_validate_json(stored)).mail.holds:
                return reporter
        else:
            bug.reporters += 1
        return Reporter(case_id=report.case_id, mail=_for_a_notice(report.mail))

    def _note_a_run(self, pipe: Pipeline, bug: Bug, who: str, came_at: float) -> None:
        """By when the mails came, so a backlog is judged as it happened, in whatever order it is worked off."""
        rule = self._rule
        near = pipe.zrangebyscore(keys.bug_arrivals(bug.id), came_at - rule.seconds, came_at + rule.seconds)
        arrivals = [(float(at), reporter) for at, reporter in (entry.split(" ", 1) for entry in texts(near))]
        if rule.is_met([*arrivals, (came_at, who)]):
            bug.incident_until = time.time() + rule.lasts

    def _known(self, pipe: Pipeline) -> list[_Known]:
        """Only wordings that this process has not seen yet are fetched."""
        version, (cached_version, cached) = pipe.get(keys.BUGS_MATCHING_VERSION), self._cache
        if version != cached_version:
            ids = sorted(texts(pipe.smembers(keys.bugs_matching(self._tracker))))
            missing = [id_ for id_ in ids if id_ not in cached]
            fetched = cast(list[bytes | None], pipe.hmget(keys.BUGS_WORDINGS, missing)) if missing else []
            loaded = cached | {id_: _entry(stored) for id_, stored in zip(missing, fetched, strict=True) if stored}
            cached = {id_: loaded[id_] for id_ in ids if id_ in loaded}
            self._cache = (version, cached)
        return list(cached.values())


def _entry(stored: bytes) -> _Known:
    wording = StoredWording.model_validate_json(stored)
    return wording.bug_id, Wording(wording.title, wording.description), np.frombuffer(wording.vector, np.float32)


def _for_a_notice(mail: Mail) -> Mail:
    doubts = having(Trait.ADDRESS_DOUBT, mail.holds)
    return Mail(**mail.model_dump(include=_THREADING), text=mail.text[:_MAX_MAIL_TEXT], holds=doubts)
