"""How the installation is doing, as plain data. It reads what the parts recorded, in a fixed number of steps."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from redis import AuthenticationError, Redis, RedisError, ResponseError

from basics.elapsed import ago as ago
from cases.errors import SettingsError
from cases.model import FIRST_MAILBOX, UNANSWERED, Status
from cases.storage import keys
from cases.storage.batches import Batch, recent_batches
from cases.storage.format import require_format
from cases.storage.health import Work, known_mailboxes, read_pulse
from cases.storage.pause import Switch, current_pause, last_resume
from cases.storage.store import CaseStore
from worker.health.outside import INTAKE, OUTSIDE, SENDING, THE_MODEL, Outside
from worker.queues import EXPRESS, FAST
from worker.setup.logs import scrub
from worker.setup.settings import Settings

STALLED_SECONDS = 600
_FAILURES_IN_A_ROW = 3  # fewer may be one mail's fault
_OPEN = (*UNANSWERED, Status.UNCONFIRMED)

# "unknown": no recent probe, which the checks of the workers explain. "off": not in use.
State = Literal["ok", "down", "unknown", "off"]
Verdict = tuple[State, str]


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    detail: str
    needed_for: str = ""  # what an alert says is down
    mailbox: str = ""  # if it is about one of several

    @property
    def kind(self) -> str:
        return self.name.partition("@")[0]


@dataclass(frozen=True)
class OpenCase:
    id: str
    status: Status
    since: float


@dataclass(frozen=True)
class Figures:
    last_good_poll: float | None
    queues: dict[str, int]
    cases: dict[Status, int]
    oldest_open: OpenCase | None
    paused: Switch | None
    resumed: Switch | None
    batches: list[Batch]


@dataclass(frozen=True)
class Report:
    checks: list[Check]
    figures: Figures | None = None  # None when Redis cannot be read

    def problems(self, only: Collection[str] = ()) -> list[Check]:
        """Redis always counts, because nothing works without it."""
        return [c for c in self.checks if c.state == "down" and (not only or {c.name, c.kind} & {*only, "redis"})]

    def about(self, mailboxes: Collection[str]) -> "Report":
        """With the checks of what all mailboxes share."""
        return Report([check for check in self.checks if check.mailbox in ("", *mailboxes)], self.figures)


def _redis(redis: Redis) -> Verdict:
    try:
        redis.set(keys.WRITABLE, "", ex=60)
    except ResponseError as error:
        return "down", f"Redis refuses writes: {error} Check its memory and disk, and that it is not a replica."
    return "ok", "takes writes"


def _alive(redis: Redis, part: str, what: str, command: str) -> Verdict:
    pulse = read_pulse(redis, part)
    if not pulse.overdue:
        return "ok", f"seen {ago(pulse.at)}"
    seen = f"was last seen {ago(pulse.at)}" if pulse.at else "has not run yet"
    return "down", f"{what} {seen}. Start it with `triage run` or `triage {command}`."


def _imap(redis: Redis, mailbox: str) -> Verdict:
    pulse = read_pulse(redis, part := keys.of_mailbox("poller", mailbox))
    if pulse.problem and not pulse.overdue:
        return "down", f"New mail is not being read: {pulse.problem}."
    return _alive(redis, part, "The poller", "poll")


def _service(redis: Redis, settings: Settings, service: Outside, mailbox: str) -> Verdict:
    """A pulse counts even if the service is not set here, since this machine may lack the workers' settings."""
    if service.name == "redis":
        return _redis(redis)
    if service.name == "imap":
        return _imap(redis, mailbox)
    probe = read_pulse(redis, keys.of_mailbox(service.name, mailbox))
    if probe.problem and not probe.overdue:
        return "down", probe.problem
    last = read_pulse(redis, keys.of_mailbox(service.attempts, mailbox)) if service.attempts else None
    if last and last.failures >= _FAILURES_IN_A_ROW:
        # A probe that passes says nothing of these, so only a try that works shows that they are over.
        return "unknown" if last.overdue else "down", f"The last {last.failures} tries failed: {last.problem}"
    if not probe.overdue:
        return "ok", f"worked {ago(probe.at)}"
    return ("unknown", "not tried lately") if service.in_use(settings.nearest_to(mailbox)) else ("off", "not in use")


def _moving(redis: Redis, work: Work, owed_since: list[float | None]) -> Verdict:
    """A long queue is no fault while it moves."""
    since = min((moment for moment in owed_since if moment is not None), default=None)
    if since is None:
        return "ok", "nothing is owed"
    # The nearer of the two, since either is ahead of a clock that stepped back.
    still_since = min(since, read_pulse(redis, work).at, key=lambda moment: abs(time.time() - moment))
    if abs(time.time() - still_since) > STALLED_SECONDS:
        return "down", f"Cases wait for a worker, but the last movement was {ago(still_since)}. Restart the workers."
    return "ok", "moving"


def _fast_queue(redis: Redis) -> Verdict:
    store = CaseStore(redis)
    # A little ahead, because the sweep pushes the cases that it has just woken a few seconds on.
    return _moving(redis, "fast-step", [case.wake_at for case in store.each(store.due(time.time() + 10, 10))])


def _model_queue(redis: Redis) -> Verdict:
    store = CaseStore(redis)
    return _moving(redis, "model-call", [case.model_wait_since for case in store.each(store.model_queue(10))])


_OUR_PARTS: dict[str, tuple[str, Callable[[Redis], Verdict]]] = {
    "fast-workers": (INTAKE, partial(_alive, part="fast-worker", what="A fast worker", command="work")),
    "outside-workers": (SENDING, partial(_alive, part="outside-worker", what="An outside worker", command="work")),
    "fast-queue": (INTAKE, _fast_queue),
    "model-worker": (THE_MODEL, partial(_alive, part="model-worker", what="The model worker", command="work")),
    "model-queue": (THE_MODEL, _model_queue),
    "schedule": (INTAKE, partial(_alive, part="schedule", what="The schedule", command="beat")),
}
_SERVICES = {service.name: service for service in OUTSIDE}
_OPTIONAL = [name for name, service in _SERVICES.items() if name != "redis" and not service.needed_for]
CHECKS = [*(name for name in _SERVICES if name not in _OPTIONAL), *_OUR_PARTS, *_OPTIONAL]


def require_among(names: Collection[str], known: list[str]) -> None:
    if unknown := set(names) - set(known):
        raise SettingsError(f"There is no check called {min(unknown)!r}. Choose from {', '.join(known)}.")


def require_checks(names: Collection[str]) -> None:
    require_among([name.partition("@")[0] for name in names], CHECKS)


def _checks(redis: Redis, settings: Settings, name: str, mailboxes: list[str]) -> Iterator[Check]:
    if not (service := _SERVICES.get(name)):
        needed_for, verdict = _OUR_PARTS[name]
        state, detail = verdict(redis)
        yield Check(name, state, scrub(detail), needed_for)
        return
    several = service.of_each_mailbox and len(mailboxes) > 1
    for mailbox in mailboxes if several else [FIRST_MAILBOX]:
        state, detail = _service(redis, settings, service, mailbox)
        needed_for = f"{service.needed_for} for {mailbox}" if several and service.needed_for else service.needed_for
        detail = settings.nearest_to(mailbox).in_its_terms(detail)
        yield Check(keys.of_mailbox(name, mailbox), state, scrub(detail), needed_for, mailbox if several else "")


def read_status(redis: Redis, settings: Settings) -> Report:
    try:
        require_format(redis)
        mailboxes = known_mailboxes(redis, settings.mailbox_names)
        report = Report([check for name in CHECKS for check in _checks(redis, settings, name, mailboxes)])
        try:
            return Report(report.checks, _figures(CaseStore(redis)))
        except ResponseError:
            if report.problems(["redis"]):  # a full Redis 7.0 refuses even a transaction that only reads
                return report
            raise
    except AuthenticationError:
        return redis_down("it refuses our user or password")
    except RedisError as error:
        return redis_down(error)


def redis_remedy(why: object) -> str:
    if isinstance(why, ResponseError):  # it answered, so it is running
        return "Check its memory and disk, its user's rights, and that it is not a replica."
    return "Check that it is running, and TRIAGE_REDIS_URL."


def redis_down(why: object) -> Report:
    detail = f"Redis failed: {scrub(str(why)).rstrip('.')}. {redis_remedy(why)}"
    others = [Check(name, "unknown", "Redis holds the answer") for name in CHECKS if name != "redis"]
    return Report([Check("redis", "down", detail), *others])


def _figures(store: CaseStore) -> Figures:
    redis, counts, oldest = store.redis, store.counts(), store.oldest(*_OPEN)
    paused = current_pause(redis)
    queues = {
        "fast": redis.llen(FAST) + redis.llen(EXPRESS),
        "outside": redis.zcount(keys.DUE_OUTSIDE, "-inf", time.time() + 10),
        "model": store.model_queue_length(),
        "sending": counts[Status.SENDING],
        "person": store.needing_person_count(),
        "unconfirmed": counts[Status.UNCONFIRMED],
        "failed": counts[Status.FAILED],
    }
    return Figures(
        last_good_poll=read_pulse(redis, "poller").last_good or None,
        queues=queues,
        cases=counts,
        oldest_open=OpenCase(oldest.id, oldest.status, oldest.mails[0].received_at.timestamp()) if oldest else None,
        paused=paused,
        resumed=None if paused else last_resume(redis),
        batches=recent_batches(redis),
    )
