"""The worker's real code in the test's own process, with the queues stepped by hand."""

from contextlib import closing

from cases.model import Status
from cases.storage import keys
from cases.storage.store import CaseStore
from desk.actions import Reviewer
from mail.reading.parse import parse_mail
from mail.transport.inbox import open_inbox
from worker.advance import Advancer
from worker.intake.poller import Poller
from worker.intake.storing import take_in
from worker.learning.daily import learn_from_decisions
from worker.setup.services import Services
from worker.setup.settings_file import validated


class RecordingWaker:
    def __init__(self):
        self.cases, self.model_wakeups = [], 0

    def case(self, case_id):
        self.cases.append(case_id)

    case_under_way = outside = case

    def model_queue(self):
        self.model_wakeups += 1


class Office:
    def __init__(self, redis, values):
        self.redis, self.values, self.store, self.waker = redis, values, CaseStore(redis), RecordingWaker()
        self.restart()

    def restart(self, **changes):
        """A new worker, which shares nothing with the old one but Redis."""
        self.values |= changes
        self.settings = validated(self.values)
        self.services = Services(self.settings, self.redis)
        self.advancer = Advancer(self.services, self.redis, self.waker)

    def reviewer(self, name="ann"):
        return Reviewer(self.store, self.settings, name)

    def receive(self, raw):
        return take_in(self.store, RecordingWaker(), parse_mail(raw, self.settings.ours), raw)

    def poll(self, since=None):
        with (
            open_inbox(self.settings.imap) as inbox,
            closing(Poller(self.settings, self.redis, self.waker, since)) as poller,
        ):
            poller.catch_up(inbox)

    def fast_queue(self):
        for case_id in self.store.due(float("inf"), 1000):
            self.advancer.advance(case_id)

    def settle(self, case=None):
        self.fast_queue()
        while self.store.model_queue(1):
            self.advancer.advance_most_urgent()
            self.fast_queue()
        return case and self.store.get(case.id)

    def learn(self):
        learn_from_decisions(self.store, self.services.docs)

    def handle(self, raw):
        return self.settle(self.receive(raw))

    def waiting_for_draft(self, raw):
        case = self.receive(raw)
        self.fast_queue()
        return self.store.get(case.id)

    def skip_back_off(self, case):
        for key in self.redis.scan_iter(keys.mail_server("*")):
            self.redis.delete(key)
        self.store.update(case.id, lambda case: setattr(case, "wake_at", 1.0))

    def cases(self):
        return self.store.with_status(*Status)
