"""Reviewers who race for the same cases, and keep their own record of what they saw and decided."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from redis import RedisError

from cases.errors import Refused
from cases.model import Status
from desk.actions import Reviewer
from worker.setup.settings import Settings


@dataclass
class Attempt:
    action: str
    revision: int
    text: str
    at: float = field(default_factory=time.monotonic)
    result: str = "unknown"  # or taken, or refused. It stays unknown if Redis fails, perhaps after the write.


class Reviewers:
    def __init__(self, site):
        self._site = site
        self.attempts = defaultdict(list)  # by the mail's sender
        self.seen_held_at, self._parked_for_good = {}, set()

    def waiting(self):
        """Those that are parked for good are read once, since a long run has thousands."""
        store = self._site.store
        cases = list(store.each(id_ for id_ in store.needing_person_ids() if id_ not in self._parked_for_good))
        self._parked_for_good.update(c.id for c in cases if c.status is Status.PARKED and self._left_alone(c))
        return [case for case in cases if not self._left_alone(case)]

    def work(self, name, random, done):
        reviewer = Reviewer(self._site.store, Settings.model_validate(self._site.triage.values), name)
        while not done.wait(random.uniform(0.1, 0.5)):
            with suppress(RedisError):
                for case in self.waiting()[:8]:
                    if case.status is not Status.UNCONFIRMED:
                        self.seen_held_at.setdefault(case.mail.sender, time.monotonic())
                    time.sleep(random.uniform(0, 0.1))  # reading, while the others may decide
                    self._review(reviewer, case, random)

    def _left_alone(self, case):
        letter = self._site.letters.get(case.mail.sender)
        return letter is None or (letter.left_undecided and case.status not in (Status.FAILED, Status.UNCONFIRMED))

    def _review(self, reviewer, case, random):
        if case.status is Status.UNCONFIRMED:
            self._settle(reviewer, case)
        elif case.status is Status.FAILED:
            self._try(case, "retry", "", lambda: reviewer.retry(case))
        elif case.status is Status.PARKED or random.random() < 0.1:  # now and then, without waiting for the draft
            self._decide(reviewer, case, random)

    def _decide(self, reviewer, case, random):
        actions = ["reply", "redraft", *["approve"] * 3 * bool(case.draft)]
        if self._site.letters[case.mail.sender].kind not in ("probe", "dealt-with"):  # a fault waits for their replies
            actions.append("reject")
        text = f"{reviewer.name} has looked into case {case.id} at revision {case.revision}."
        match random.choice(actions):
            case "approve":
                self._try(case, "approve", case.draft, lambda: reviewer.approve(case))
            case "reply":
                self._try(case, "reply", text, lambda: reviewer.reply(case, text))
            case "redraft":
                self._try(case, "redraft", "", lambda: reviewer.redraft(case, "Say that we are looking into it."))
            case "reject":
                self._try(case, "reject", "", lambda: reviewer.reject(case))

    def _settle(self, reviewer, case):
        """By the mail server's log, as the hold tells them to."""
        reply = next(reply for reply in case.replies if reply.state == "unconfirmed")
        was_sent = self._site.smtp.has_delivered(case.mail.sender, reply.message_id)
        if was_sent is not None:
            action = "resolve --sent" if was_sent else "resolve --resend"
            self._try(case, action, reply.text, lambda: reviewer.resolve(case, was_sent=was_sent))

    def _try(self, case, action, text, act):
        self.attempts[case.mail.sender].append(attempt := Attempt(action, case.revision, text))
        try:
            act()
        except Refused:
            attempt.result = "refused"
        else:
            attempt.result = "taken"
