"""Reads the standing: the stored summary, and the entries that have come since.

So a decision counts the moment that it is stored, on every machine, and the work does not grow with their number.
"""

import time
from typing import cast

from redis import Redis

from cases.model import FIRST_MAILBOX
from cases.storage import keys
from cases.storage.evidence import SUMMARY, Change, entries_from
from judgement.learned.bound import Bound, Goal
from judgement.learned.standing import Standing, in_language


def read_standing(redis: Redis | None, goal: Goal, mailbox: str = FIRST_MAILBOX) -> tuple[Standing, list[Change]]:
    """As of this moment, with the changes that are not in the audit trail yet."""
    stored = cast(bytes | None, redis.get(keys.of_mailbox(SUMMARY, mailbox))) if redis else None
    standing = Standing.model_validate_json(stored) if stored else Standing(bound=Bound(goal=goal))
    if not redis:
        return standing, []
    changes = [change for entry in entries_from(redis, standing.entries, mailbox) for change in standing.add(entry)]
    if standing.bound.goal == goal:
        return standing, changes
    anew = Standing(bound=Bound(goal=goal))
    for entry in entries_from(redis, 0, mailbox):
        anew.add(entry)
    why = "The target or the confidence was changed."
    for language, old in standing.by_language().items():
        earned, new = set(filter(old.is_earned, old.topics)), anew.of_language(language)
        changes += in_language(new.changes_since(old.bound.threshold, earned, time.time(), why), language)
    return anew, changes
