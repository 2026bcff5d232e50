"""What the evidence adds up to: the bound over all drafts, and each topic's own record. It reads and stores nothing."""

from pydantic import BaseModel

from cases.evidence import Entry
from cases.storage.evidence import Change
from cases.topics import name_and_language, topic_in
from judgement.learned.bound import Bound

GONE = "gone"  # the version of an article that is no longer there
OWN_APPROVALS = 5  # that a new or changed topic needs, and that each setback adds
_MOST_OWED = 40
# Two failed checks, or three customers who write back, are too many unless this many good ones came between.
_FORGIVEN_AFTER = 10
_MOST_FAILED, _MOST_WROTE_BACK = 1 * _FORGIVEN_AFTER, 2 * _FORGIVEN_AFTER
_CHANGED = "Its text was changed or removed."


class Topic(BaseModel):
    """Its record since its text last changed."""

    version: str = ""
    seen_at: float = 0  # when it was last known to have that version
    approved: int = 0
    not_approved: int = 0
    sent_unseen: int = 0
    wrote_back: int = 0
    wrong: int = 0
    owed: int = OWN_APPROVALS
    withdrawn_because: str = ""
    failed_lately: int = 0  # the approvals that it would take to forgive them
    wrote_back_lately: int = 0  # the replies that it would take

    def note(self, entry: Entry) -> None:
        match entry.sign:
            case "approved":
                self.approved += 1
                self.owed, self.failed_lately = max(self.owed - 1, 0), max(self.failed_lately - 1, 0)
                self.withdrawn_because = self.withdrawn_because if self.owed else ""
            case "not_approved":
                self.not_approved += 1
                self.failed_lately = min(self.failed_lately + _FORGIVEN_AFTER, 2 * _MOST_FAILED)
                if self.owed or self.failed_lately > _MOST_FAILED:
                    self._set_back("Two of its drafts in close succession were not approved as they stood.")
            case "sent" | "sent_unseen":
                self.sent_unseen += entry.sign == "sent_unseen"
                self.wrote_back_lately = max(self.wrote_back_lately - 1, 0)
            case "wrote_back":
                self.wrote_back += 1
                self.wrote_back_lately += _FORGIVEN_AFTER
                if self.wrote_back_lately > _MOST_WROTE_BACK:
                    self.wrote_back_lately = 0
                    self._set_back("Several customers wrote back after its reply.")
            case "wrong":
                self.wrong += 1
                self._set_back("")
                self.withdrawn_because = f"{entry.by} called one of its replies wrong."

    def _set_back(self, why: str) -> None:
        if not self.owed:
            self.withdrawn_because = why
        self.owed = min(max(self.owed, OWN_APPROVALS) + OWN_APPROVALS, _MOST_OWED)


class Standing(BaseModel):
    bound: Bound
    topics: dict[str, Topic] = {}
    entries: int = 0  # how many it has taken in
    # The bound and topics above are those of English. Each other language proves the target for itself.
    other_languages: dict[str, "Standing"] = {}

    def by_language(self) -> dict[str, "Standing"]:
        return {"en": self, **self.other_languages}

    def of_language(self, language: str) -> "Standing":
        return self.by_language().get(language) or Standing(bound=Bound(goal=self.bound.goal))

    def is_earned(self, name: str) -> bool:
        return self.bound.threshold is not None and name in self.topics and not self.topics[name].owed

    def obstacle(self, versions: dict[str, str], confidence: float) -> str:
        """Why such a draft may not go out unseen. It names no count, so that a rerun finds the same words."""
        language = next((name_and_language(name)[1] for name in versions), "en")  # a draft has only one
        return self.of_language(language)._obstacle(versions, confidence)

    def _obstacle(self, versions: dict[str, str], confidence: float) -> str:
        for name, version in versions.items():
            topic = self.topics.get(name) or Topic(version=version)
            if why := _CHANGED if topic.version not in (version, "") else topic.withdrawn_because:
                return f"{name} needs fresh approvals. {why}"
            if topic.owed:
                return f"{name} needs more approvals of its own."
        if (threshold := self.bound.threshold) is None:
            return "The team's decisions do not prove the target yet."
        return "" if confidence >= threshold else f"The target is proven only from a confidence of {threshold}."

    def add(self, entry: Entry) -> list[Change]:
        self.entries += 1
        topics, changes = entry.grounds.topics, []
        if entry.sign == "wrong":  # the fault may lie in the article, whoever reads it
            same = (topic_in(name_and_language(name)[0], code) for name in topics for code in self.by_language())
            topics = {name: "" for name in same if name in self.of_language(name_and_language(name)[1]).topics} | topics
        for language in sorted({name_and_language(name)[1] for name in topics}) or ["en"]:
            standing = (
                self if language == "en" else self.other_languages.setdefault(language, self.of_language(language))
            )
            own = {name: version for name, version in topics.items() if name_and_language(name)[1] == language}
            grounds = entry.grounds.model_copy(update={"topics": own})
            changes += in_language(standing._add(entry.model_copy(update={"grounds": grounds})), language)
        return changes

    def _add(self, entry: Entry) -> list[Change]:
        names, threshold = entry.grounds.topics, self.bound.threshold
        earned = set(filter(self.is_earned, names))
        if entry.sign in ("approved", "not_approved"):
            # Once good topics go unseen, reviewers mostly see the poor ones, which says little about the whole.
            known_poor = entry.singled_out and any(self._is_poor(name) for name in names)
            self.bound.add(entry.grounds.confidence, entry.sign == "approved", may_alarm=not known_poor)
        for name in names:
            self._note(name, entry)
        if self.bound.threshold == threshold:
            return self._changes(entry.at, sorted(names), earned, "")
        if threshold is not None:
            earned |= {name for name, topic in self.topics.items() if not topic.owed and name not in names}
        return self.changes_since(threshold, earned, entry.at, "Too many recent drafts were not approved.")

    def changes_since(self, threshold: float | None, earned: set[str], at: float, why_lost: str) -> list[Change]:
        changes, now = self._changes(at, sorted(self.topics), earned, why_lost), self.bound.threshold
        if threshold is None or now is None or now == threshold:
            return changes
        why = f"The threshold is now a confidence of {now}." if now else "No threshold is needed any more."
        return [Change(at=at, topic="", what="promoted" if now < threshold else "withdrawn", why=why), *changes]

    def _changes(self, at: float, names: list[str], earned: set[str], why_lost: str) -> list[Change]:
        changes = []
        for name in names:
            topic = self.topics[name]
            if name in earned and not self.is_earned(name):
                changes.append(Change(at=at, topic=name, what="withdrawn", why=topic.withdrawn_because or why_lost))
            elif name not in earned and self.is_earned(name):
                own = f"{topic.approved} of its {topic.approved + topic.not_approved} drafts were approved"
                changes.append(Change(at=at, topic=name, what="promoted", why=f"{own}, and the target is proven."))
        return changes

    def _is_poor(self, name: str) -> bool:
        return name in self.topics and self.topics[name].owed > 0 and self.topics[name].failed_lately > _MOST_FAILED

    def _note(self, name: str, entry: Entry) -> None:
        version, seen_at = entry.grounds.topics[name], entry.grounds.at
        if name not in self.topics:
            self.topics[name] = Topic()
        topic = self.topics[name]
        if version and seen_at >= topic.seen_at:
            if topic.version not in (version, ""):
                was_ready = not topic.owed or topic.withdrawn_because
                topic = self.topics[name] = Topic(withdrawn_because=_CHANGED if was_ready else "")
            topic.version, topic.seen_at = version, seen_at
        # A verdict on an earlier text says nothing about today's. A person's alarm is heeded in any case.
        if version == topic.version or entry.sign == "wrong":
            topic.note(entry)


def in_language(changes: list[Change], language: str) -> list[Change]:
    """A change of the threshold has no topic that would name its language."""
    return [
        change if change.topic or language == "en" else change.model_copy(update={"why": f"[{language}] {change.why}"})
        for change in changes
    ]
