"""Tries the outside services now and then and records how it went, so that `triage status` need log in to none."""

from contextlib import suppress

from redis import Redis, RedisError

from cases.errors import TriageError
from cases.storage import keys
from cases.storage.health import note_pulse
from cases.storage.pause import release_replies
from cases.storage.store import CaseStore
from mail.transport.outbox import SmtpError
from worker.health.outside import OUTSIDE
from worker.setup.logs import scrub, secrets_of
from worker.setup.settings import Settings

PROBE_COUNTS_FOR = 900
ATTEMPT_COUNTS_FOR = 600  # how long a failed send or model call stands, if no other follows
_WHILE_WELL, _WHILE_DOWN = 280, 20  # seconds between probes; just under what the 30 s schedule makes of them


def probe_services(redis: Redis, settings: Settings) -> None:
    """For the schedule. The model is probed beside its worker, since only that machine need reach Ollama."""
    release_replies(CaseStore(redis))  # those that fell asleep just as sending was resumed, or if `resume` was cut off
    for service in OUTSIDE:
        for mailbox in service.users(settings):
            name = keys.of_mailbox(service.name, mailbox.mailbox_name)
            if service.probe and service.in_use(mailbox) and _take_turn(redis, name):
                problem = ""
                try:
                    service.probe(mailbox, lambda: redis)
                except (TriageError, OSError) as error:
                    problem = scrub(str(error), secrets_of(settings)) or type(error).__name__
                    # Providers lock an account whose wrong password is tried too often.
                    if not (isinstance(error, SmtpError) and error.step == "login"):
                        redis.expire(keys.probed(name), _WHILE_DOWN)
                note_pulse(redis, name, PROBE_COUNTS_FOR, problem)


def probe_soon(redis: Redis, *services: str) -> None:
    """All of them, if none is named."""
    with suppress(RedisError):
        if names := list(map(keys.probed, services)) or list(redis.scan_iter(keys.probed("*"), count=10_000)):
            redis.delete(*names)


def _take_turn(redis: Redis, service: str) -> bool:
    clock_stepped_back = redis.ttl(keys.probed(service)) > _WHILE_WELL
    return bool(redis.set(keys.probed(service), "", nx=not clock_stepped_back, ex=_WHILE_WELL))
