"""Tries the outside services now and then and records how it went, so that `triage status` need log in to none."""

from collections.abc import Callable
from contextlib import suppress

from redis import Redis, RedisError

from cases.errors import TriageError
from cases.storage import keys
from cases.storage.health import Service, note_pulse
from cases.storage.pause import release_replies
from cases.storage.store import CaseStore
from mail.transport.outbox import SmtpError, SmtpOutbox
from worker.setup.logs import scrub, secrets_of
from worker.setup.settings import Settings

PROBE_COUNTS_FOR = 900
ATTEMPT_COUNTS_FOR = 600  # how long a failed send or model call stands, if no other follows
_WHILE_WELL, _WHILE_DOWN = 280, 20  # seconds between probes; just under what the 30 s schedule makes of them


def probe_services(redis: Redis, settings: Settings) -> None:
    """For the schedule. The model is probed beside its worker, since only that machine need reach Ollama."""
    release_replies(CaseStore(redis))  # those that fell asleep just as sending was resumed, or if `resume` was cut off
    probes: dict[Service, Callable[[], object]] = {}
    if settings.mode != "shadow":
        probes["smtp"] = lambda: SmtpOutbox(settings.smtp).check()
    if settings.docs:
        probes["docs"] = lambda: _docs(settings)
    if settings.github_repo:
        probes["tracker"] = lambda: _tracker(settings, redis)
    if settings.customers_file or settings.customers_url:
        probes["customers"] = lambda: _customers(settings)
    for service, probe in probes.items():
        if redis.set(keys.probed(service), "", nx=True, ex=_WHILE_WELL):
            _record(redis, settings, service, probe)


def probe_soon(redis: Redis, *services: Service) -> None:
    with suppress(RedisError):
        redis.delete(*map(keys.probed, services))


def _record(redis: Redis, settings: Settings, service: Service, probe: Callable[[], object]) -> None:
    problem = ""
    try:
        probe()
    except (TriageError, OSError) as error:
        problem = scrub(str(error), secrets_of(settings)) or type(error).__name__
        # Providers lock an account whose wrong password is tried too often.
        if not (isinstance(error, SmtpError) and error.step == "login"):
            redis.expire(keys.probed(service), _WHILE_DOWN)
    note_pulse(redis, service, PROBE_COUNTS_FOR, problem)


# These import late, because `triage status` loads this module and must start quickly.


def _docs(settings: Settings) -> None:
    from worker.setup.services import open_docs

    settings.check_paths()
    if not open_docs(settings).articles():
        raise TriageError(f"{settings.docs} holds no help articles. Check TRIAGE_DOCS.")


def _tracker(settings: Settings, redis: Redis) -> None:
    from worker.setup.bugs import open_bugs

    open_bugs(settings, redis).check()


def _customers(settings: Settings) -> None:
    from worker.setup.customers import open_customers

    # Not its `check`, which also objects to a single faulty row.
    if customers := open_customers(settings):
        customers.by_address("nobody@example.invalid")
