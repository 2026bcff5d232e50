"""The faults. Each strikes while there is work in flight, lasts a while, and ends. Its `turn` picks the variant."""

import signal
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from random import Random

import psutil

from bench.drill.site import DONE_FOLDER, FAST_WORKERS, WORKERS, GaveUp, Site, connections, descendants, signal_all
from bench.drill.smtp_server import CUT, Trap
from cases.model import IN_PROGRESS
from cases.storage.lease import LEASE_SECONDS, lease_key
from mail.transport.outbox import SETUP_TIMEOUT
from tests.support.basics import QUESTION


@dataclass
class Fault:
    kind: str
    turn: int
    site: Site
    random: Random
    struck_at: float | None = None
    recovery: float | None = None  # seconds from the strike

    def strike(self):
        self.struck_at = time.time()

    def strike_during_work(self):
        """At a moment when some worker holds a case."""
        site, next_mail = self.site, 0

        def busy():
            nonlocal next_mail
            keys = [lease_key(case.id) for case in site.in_progress()]
            if keys and site.redis.client.exists(*keys):
                return True
            if time.monotonic() > next_mail:
                site.deliver(site.question())
                next_mail = time.monotonic() + 3
            return False

        site.until("a worker to be busy", busy, every=0.02)
        self.strike()

    def variant(self, *choices):
        return choices[self.turn % len(choices)]

    @contextmanager
    def trapped(self, trap, letter=None):
        """Send a question, and stop its reply in the trap."""
        letter = letter or self.site.question()
        self.site.smtp.traps[letter.sender] = trap
        try:
            self.site.deliver(letter)
            self.site.until(f"the reply to {letter.sender} to reach {trap.stage}", trap.sprung.is_set, every=0.02)
            self.strike()
            yield letter
        finally:
            trap.released.set()

    @contextmanager
    def caught_sending(self, stage, delivers=True):
        """The worker and the pool child that wait for the mail server's answer, the letter, and the trap."""
        for _ in range(5):  # another fault may kill that child first
            with self.trapped(trap := Trap(stage, delivers=delivers)) as letter:
                for name in FAST_WORKERS:
                    for child in descendants(self.site.commands[name]):
                        ports = {(found.laddr.port, found.raddr.port) for found in connections(child)}
                        if (trap.client_port, self.site.smtp.port) in ports:
                            yield name, child, letter, trap
                            return
        raise GaveUp("No worker was found at the other end of the SMTP connection.")


def _pool(site, name):
    """A command supervises a Celery worker, which has its pool, and beside the fast one the outside worker with its."""
    with suppress(psutil.NoSuchProcess):
        return [
            child for worker in site.commands[name].children() for child in descendants(worker) if not child.children()
        ]
    return []


def _kill_and_restart(site, name):
    with site.locks[name]:
        signal_all([site.commands[name], *descendants(site.commands[name])], signal.SIGKILL)
        time.sleep(1)
        site.commands[name] = site.start(name)


def kill_poller(fault):
    """Under its supervisor, or with it."""
    site = fault.site
    site.until("the poller to run", lambda: _is_connected(site.commands["poller"], site.imap.port))
    fault.strike_during_work()
    site.deliver(site.question())
    time.sleep(fault.random.uniform(0, 0.6))  # Dovecot announces new mail within half a second
    if fault.variant(True, False):
        signal_all(descendants(site.commands["poller"]), signal.SIGKILL)
    else:
        _kill_and_restart(site, "poller")


def kill_child(fault):
    site, names = fault.site, fault.variant(FAST_WORKERS, FAST_WORKERS, ["model"])

    def running():
        with suppress(psutil.NoSuchProcess):
            pool = [child for name in names for child in _pool(site, name)]
            # A child that is still loading has no connection to Redis yet, and so no case.
            pool = [child for child in pool if connections(child) and child.status() != psutil.STATUS_STOPPED]
            return [child for child in pool if child.status() == psutil.STATUS_RUNNING] or pool

    site.until("a pool child", running)
    fault.strike_during_work()
    signal_all([fault.random.choice(site.until("a pool child", running))], signal.SIGKILL)


def kill_worker(fault):
    fault.strike_during_work()
    _kill_and_restart(fault.site, fault.variant(*(name for name in WORKERS if name != fault.site.frozen)))


def kill_redis(fault):
    with fault.site.locks["redis"]:
        fault.strike_during_work()
        fault.site.redis.__exit__()
        time.sleep(fault.random.uniform(0.5, 3))
        fault.site.redis.__enter__()


def redis_refuses_writes(fault):
    """Full, which still allows deleting, or short of replicas, which allows no write at all."""
    setting, redis = fault.variant("maxmemory", "min-replicas-to-write"), fault.site.redis.client
    with fault.site.locks["redis"]:
        fault.strike_during_work()
        redis.config_set(setting, 1)
        time.sleep(fault.random.uniform(2, 5))
        redis.config_set(setting, 0)


def kill_ollama(fault):
    site = fault.site
    with site.locks["ollama"]:
        fault.strike_during_work()
        site.kill_ollama()
        site.deliver(site.question())
        time.sleep(fault.random.uniform(1, 5))
        site.start_ollama()


def freeze_worker(fault):
    """Just before its claim, or just after its DATA. It wakes once another worker has finished with its case."""
    site = fault.site
    with site.locks["freeze"], fault.caught_sending(fault.variant("RCPT", "DATA")) as (name, _, letter, trap):
        site.frozen, processes = name, descendants(site.commands[name])
        signal_all(processes, signal.SIGSTOP)
        try:
            trap.released.set()
            time.sleep(LEASE_SECONDS)
            site.until(
                "the frozen worker's case to be taken over", lambda: site.case_of(letter).status not in IN_PROGRESS
            )
        finally:
            signal_all(processes, signal.SIGCONT)
            site.frozen = None


def kill_in_data(fault):
    """The mail server goes on to deliver the reply, or loses it."""
    with fault.caught_sending("DATA", delivers=fault.variant(True, False)) as (_, child, _, _):
        signal_all([child], signal.SIGKILL)


def drop_imap(fault):
    with fault.site.locks["imap"]:
        fault.strike_during_work()
        with fault.site.imap.dropping():
            time.sleep(fault.random.uniform(0.5, 4))


def _spring(fault, trap):
    with fault.trapped(trap):
        pass


def smtp_4xx(fault):
    _spring(fault, Trap(fault.variant("DATA", "RCPT"), "451 4.3.0 Try again later", delivers=False))


def smtp_5xx(fault):
    _spring(fault, Trap(fault.variant("DATA", "RCPT"), "554 5.7.1 Refused", delivers=False))


def smtp_cut(fault):
    _spring(fault, Trap("DATA", CUT, delivers=fault.variant(False, True)))


def smtp_silent(fault):
    """For a moment, or until the client has given up."""
    site, seconds = fault.site, fault.variant(5, SETUP_TIMEOUT + 1)
    fault.strike()
    site.smtp.silent_until = time.monotonic() + seconds
    site.deliver(site.question())
    time.sleep(seconds)


def _deal_with(fault, act):
    """While the mail server puts off the first try at its reply. The verdict then allows it no automatic one."""
    site = fault.site
    trap, letter = Trap("RCPT", "451 4.3.0 Try again later"), site.write("dealt-with", QUESTION)
    with fault.trapped(trap, letter), site.account.client() as client:
        client.select_folder("INBOX")
        act(client, client.search(["HEADER", "Message-ID", letter.message_id]))
    return letter


def colleague_flags(fault):
    _deal_with(fault, lambda client, uids: client.add_flags(uids, [fault.variant(r"\Answered", r"\Deleted", "$Junk")]))


def colleague_moves(fault):
    fault.site.vanished.add(_deal_with(fault, lambda client, uids: client.move(uids, DONE_FOLDER)).sender)


def _is_connected(command, port):
    return any(found.raddr.port == port for part in descendants(command) for found in connections(part))


def _run_a_second(fault, name, port):
    site, second = fault.site, fault.site.start(name)
    try:
        site.until(f"a second {name} to connect", lambda: _is_connected(second, port))
        fault.strike_during_work()
        for _ in range(4):
            site.deliver(site.question())
            time.sleep(2)
    finally:
        signal_all([second], signal.SIGTERM)


def two_pollers(fault):
    _run_a_second(fault, "poller", fault.site.imap.port)


def two_beats(fault):
    _run_a_second(fault, "beat", fault.site.redis.port)


KINDS = {
    inject.__name__: inject
    for inject in (
        kill_poller,
        kill_child,
        kill_worker,
        kill_redis,
        kill_ollama,
        freeze_worker,
        drop_imap,
        smtp_4xx,
        smtp_5xx,
        smtp_cut,
        kill_in_data,
        two_pollers,
        two_beats,
        redis_refuses_writes,
        smtp_silent,
        colleague_flags,
        colleague_moves,
    )
}


def plan(site, kinds, count, random):
    """Round after round of every kind, so that each is spread over the run."""
    rounds = range(-(-count // len(kinds)))
    order = [(kind, turn) for turn in rounds for kind in random.sample(kinds, len(kinds))]
    return [Fault(kind, turn, site, Random(random.random())) for kind, turn in order[:count]]
