"""Says whether a draft has earned the right to go out unseen. Only `keep_books` writes anything."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from redis import Redis
from redis.client import Pipeline

from backends.knowledge import KnowledgeBase
from cases.errors import NeedsPerson
from cases.evidence import Entry
from cases.holds import Hold
from cases.model import FIRST_MAILBOX, Grounds
from cases.storage import keys
from cases.storage.connection import atomically
from cases.storage.evidence import AUDIT, SUMMARY, add_entries
from cases.topics import name_and_language
from judgement.answering.wording import Voice, acknowledgement
from judgement.learned.bound import Goal
from judgement.learned.standing import GONE, Standing
from judgement.learned.summary import read_standing


def acknowledgement_topic(intent: str) -> str:
    return f"acknowledgement:{intent}"


@dataclass(frozen=True)
class Autonomy:
    redis: Redis | None
    docs: KnowledgeBase
    voice: Voice
    goal: Goal
    spot_checks: float  # the share of earned replies that a person sees anyway
    mailbox: str = FIRST_MAILBOX

    def versions(self, topics: Collection[str]) -> dict[str, str]:
        named = {topic: name_and_language(topic) for topic in topics}
        intents = {acknowledgement_topic(intent): intent for intent in ("bug", "feature")}
        articles = {name for name, _ in named.values()} - intents.keys()
        known = self.docs.fingerprints(articles) if articles else {}

        def version(name: str, language: str) -> str:
            if name not in intents:
                return known.get(name, GONE)
            return hashlib.sha256(acknowledgement(self.voice, intents[name], language).encode()).hexdigest()[:16]

        return {topic: version(*parts) for topic, parts in named.items()}

    def holds(self, case_id: str, grounds: Grounds | None) -> dict[Hold, str]:
        """For a draft that nothing else holds."""
        if not grounds or GONE in grounds.topics.values() or self.versions(grounds.topics) != grounds.topics:
            return {Hold.NOT_EARNED: "What the draft rests on may have changed since it was written."}
        if why := read_standing(self.redis, self.goal, self.mailbox)[0].obstacle(grounds.topics, grounds.confidence):
            return {Hold.NOT_EARNED: why}
        # A case's id is random and no sender can choose it, yet a step that runs again draws the same lot.
        lot = int.from_bytes(hashlib.sha256(case_id.encode()).digest()[:6]) / 2**48
        return {Hold.SPOT_CHECK: ""} if lot < self.spot_checks else {}

    def keep_books(self) -> None:
        """Notes the texts that have changed, and brings the summary and the audit trail up to date."""
        if not (redis := self.redis):
            return
        summary_key, audit_key = (keys.of_mailbox(key, self.mailbox) for key in (SUMMARY, AUDIT))

        def attempt(pipe: Pipeline) -> Standing:
            standing, changes = read_standing(redis, self.goal, self.mailbox)
            summary, stored = standing.model_dump_json().encode(), cast(bytes | None, pipe.get(summary_key))
            pipe.multi()
            if standing.entries and summary != stored:
                pipe.set(summary_key, summary)
            if changes:
                pipe.rpush(audit_key, *(change.model_dump_json() for change in changes))
            return standing

        standings = atomically(redis, attempt, summary_key).by_language().values()
        topics = {name: topic for standing in standings for name, topic in standing.topics.items()}
        with suppress(NeedsPerson):  # while the articles cannot be read, nothing is sent from them either
            versions = self.versions([name for name, topic in topics.items() if not topic.owed])
            if changed := {name: version for name, version in versions.items() if version != topics[name].version}:
                add_entries(redis, [Entry(sign="changed", grounds=Grounds(topics=changed), mailbox=self.mailbox)])
                atomically(redis, attempt, summary_key)
