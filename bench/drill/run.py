"""One run: mail, reviewers and faults at the same time, then a wait until all is at rest."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

from redis import RedisError

from bench.drill import faults, setbacks
from bench.drill.letters import deliveries
from bench.drill.reviewers import Reviewers
from bench.drill.site import GaveUp
from bench.drill.verdict import problems
from cases.model import IN_PROGRESS, Status

REVIEWERS = ("ana", "ben", "chidi")
_MOST_IN_FLIGHT = 60


def _place(case):
    return case.id, case.status, case.run, case.revision


class Drill:
    def __init__(self, site, options):
        self._site, self._options, self._random = site, options, Random(options.seed)
        self.deliveries = deliveries(options.mails, self._random)
        # Flat out, faults go on for as long as the mail does. One for each mail is more than enough.
        planned = max(options.faults, options.mails) if options.flat_out else options.faults
        self.faults, self.setbacks = faults.plan(site, options.only, planned, self._random), {}
        self.reviewers, self.cases, self.problems = Reviewers(site), [], []
        self.longest_standstill = 0

    def run(self):
        site, done = self._site, threading.Event()
        with ThreadPoolExecutor(2 * len(self.faults) + len(REVIEWERS) + 2) as self._threads:
            try:
                watchers = [
                    self._threads.submit(self.reviewers.work, name, Random(self._random.random()), done)
                    for name in REVIEWERS
                ]
                watchers.append(self._threads.submit(self._watch_for_standstills, done))
                jobs = [self._threads.submit(self._deliver_all)]
                for number, fault in enumerate(self.faults):
                    if number >= self._options.faults and jobs[0].done():
                        break
                    time.sleep(self._options.pace)
                    if number == self._options.faults // 2 and "redis_rolled_back" in self._options.then:
                        jobs.append(self._threads.submit(setbacks.keep_older_file, site))
                    jobs.append(self._threads.submit(self._suffer, fault))
                for job in jobs:
                    job.result()
                self._come_to_rest()
            except BaseException:
                site.closing.set()
                raise
            finally:
                done.set()
        for watcher in watchers:
            watcher.result()
        self.cases = site.store.with_status(*Status)
        attempts, seen_held_at = self.reviewers.attempts, self.reviewers.seen_held_at
        self.problems += problems(site.letters, self.cases, site.smtp.arrivals, attempts, seen_held_at)
        for kind in [] if self.problems else self._options.then:
            started = time.monotonic()
            try:
                self.problems += setbacks.problems_after(kind, site)
            except GaveUp as error:
                self.problems.append(f"{kind}: {error}")
                return
            self.setbacks[kind] = time.monotonic() - started

    def _deliver_all(self):
        started, gap = time.monotonic(), self._options.pace * (len(self.faults) + 1) / len(self.deliveries)
        for number, letter in enumerate(self.deliveries):
            if self._options.flat_out:
                if number % 10 == 0:
                    self._until_there_is_room(self.deliveries[: max(number - _MOST_IN_FLIGHT // 2, 0)][-1:])
            elif self._site.closing.wait(max(started + number * gap - time.monotonic(), 0)):
                return
            self._site.deliver(letter)

    def _until_there_is_room(self, stored_by_now):
        """Otherwise recovery would be timed behind a backlog that no fault caused."""
        site = self._site

        def room():
            in_flight = sum(map(site.store.counts().__getitem__, IN_PROGRESS))
            return in_flight < _MOST_IN_FLIGHT and all(
                letter.kind == "automated" or site.case_of(letter) for letter in stored_by_now
            )

        site.until("room for more mail", room)

    def _suffer(self, fault):
        """Recovery counts from the strike, but only what happens after the fault has ended can prove it."""
        name = f"{fault.kind} {fault.turn + 1}"
        try:
            faults.KINDS[fault.kind](fault)
            old_work = self._threads.submit(self._until_cases_in_flight_move, fault.struck_at)
            self._site.until_a_question_is_answered()
            old_work.result()
        except GaveUp as error:
            self.problems.append(f"{name}: {error}")
            return
        fault.recovery = time.time() - fault.struck_at
        if fault.recovery > self._options.limit:
            self.problems.append(f"{name}: work resumed only after {fault.recovery:.0f} s.")

    def _until_cases_in_flight_move(self, struck_at):
        unmoved = None

        def all_moved():
            nonlocal unmoved
            places = {
                _place(case) for case in self._site.in_progress() if case.mail.received_at.timestamp() <= struck_at
            }
            unmoved = places if unmoved is None else unmoved & places
            return not unmoved

        try:
            self._site.until("the cases in flight to move", all_moved, every=0.3)
        except GaveUp as error:
            raise GaveUp(f"{error} Still there: {', '.join(sorted(place[0] for place in unmoved or ()))}.") from None

    def _watch_for_standstills(self, done):
        """Of any case at any time, since a fault can also stall mail that comes after it."""
        since, reported = {}, set()
        while not done.wait(0.5):
            with suppress(RedisError):
                since = {place: since.get(place, time.monotonic()) for place in map(_place, self._site.in_progress())}
            for (case_id, status, *_), started in since.items():
                seconds = time.monotonic() - started
                self.longest_standstill = max(self.longest_standstill, seconds)
                if seconds > self._options.limit and case_id not in reported:
                    reported.add(case_id)
                    self.problems.append(f"Case {case_id} stood still in {status} for over {seconds:.0f} s.")

    def _come_to_rest(self):
        site, calm_since = self._site, time.monotonic()

        def at_rest():
            """For longer than a sweep takes to come round, so that a late second send is seen."""
            nonlocal calm_since
            if site.in_progress() or self.reviewers.waiting():
                calm_since = time.monotonic()
            return time.monotonic() - calm_since > 6

        try:
            site.until_a_question_is_answered()  # mail is read in order, so all before it is stored
            site.until("every case to come to rest", at_rest)
        except GaveUp as error:
            self.problems.append(str(error))
