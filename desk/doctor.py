"""`triage doctor`: tries each connection, and names the step that fails."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from redis import Redis, RedisError

from cases.errors import SettingsError, TriageError
from cases.storage.checkpoints import saver_name
from cases.storage.format import require_format
from cases.storage.server_version import require_version
from desk.connections import Connections
from desk.model_server import probe_model, where_mail_goes
from embedded.errors import EmbeddedError
from worker.health.mail_servers import StepFailed
from worker.health.outside import OUTSIDE, Outside
from worker.health.status import require_among
from worker.setup.settings import Settings

_DURABLE = {"maxmemory-policy": "noeviction", "appendonly": "yes", "appendfsync": "always"}


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str
    wrong_setting: bool = False
    step: str = ""
    warnings: tuple[str, ...] = ()
    mailbox: str = ""  # if it is about one of several


def examine(settings: Settings, only: Collection[str] = (), mailbox: str | None = None) -> Iterator[Finding]:
    services = {service.name: service for service in OUTSIDE}
    require_among(only, ["settings", *services])
    mailboxes = [settings.chosen(mailbox)] if mailbox else settings.each_mailbox()
    with Connections(settings) as connections:
        for name in only or ["settings", *services]:
            service = services.get(name)
            if settings.mailboxes and (not service or service.of_each_mailbox):
                yield from (
                    replace(_tried(name, service, own, connections), mailbox=own.mailbox_name) for own in mailboxes
                )
            else:
                yield _tried(name, service, settings, connections)


def _tried(name: str, service: Outside | None, settings: Settings, connections: Connections) -> Finding:
    try:
        if name == "model":
            return _model(connections)
        if not service:
            detail = _settings(settings)
        elif service.examine:
            detail = service.examine(settings, connections.redis)
        else:
            detail = _redis(connections)
        return Finding(name, True, detail, warnings=_warnings(connections.redis()) if name == "redis" else ())
    except SettingsError as error:
        problem = settings.in_its_terms(str(error))
        return Finding(name, False, problem if name == "settings" else f"settings: {problem}", True, "settings")
    except (TriageError, EmbeddedError) as error:
        step = error.step if isinstance(error, StepFailed) else ""
        return Finding(name, False, settings.in_its_terms(str(error)), step=step)


def _settings(settings: Settings) -> str:
    settings.require("address")
    settings.check_paths()
    return f"{settings.address}, in {settings.mode} mode"


def _redis(connections: Connections) -> str:
    try:
        require_version(redis := connections.redis())
        require_format(redis)
        where = "embedded" if "redis" in connections.embedded else "connected"
        return f"{where}, with the {saver_name(redis, record=False)} saver"
    except RedisError as error:
        raise TriageError(f"{error} Check TRIAGE_REDIS_URL.") from None


def _warnings(redis: Redis) -> tuple[str, ...]:
    known, found = _durability(redis), []
    policy, journal, sync = (known.get(name) for name in _DURABLE)
    if policy not in (None, "noeviction"):
        found.append(f"It may evict cases when its memory is full ({policy}). Set maxmemory-policy to noeviction.")
    if journal == "no":
        found.append("It keeps no journal, so a crash loses cases and replies may go out twice. Set appendonly to yes.")
    if sync not in (None, "always"):
        found.append(f"With appendfsync {sync}, a power cut can lose the record of a sent reply. Set it to always.")
    if unknown := [f"{name} is {wanted}" for name, wanted in _DURABLE.items() if name not in known]:
        found.append(f"It does not show its configuration. Make sure that {' and '.join(unknown)}.")
    return tuple(found)


def _durability(redis: Redis) -> dict[str, str]:
    """Hosted servers often forbid CONFIG, but INFO tells two of the three."""
    known: dict[str, str] = {}
    with suppress(RedisError):
        info = redis.info()
        if "maxmemory_policy" in info:
            known["maxmemory-policy"] = info["maxmemory_policy"]
        if "aof_enabled" in info:
            known["appendonly"] = "yes" if info["aof_enabled"] else "no"
    with suppress(RedisError):
        for name in _DURABLE:
            known |= {key: value for key, value in redis.config_get(name).items() if key and value}
    return known


def _model(connections: Connections) -> Finding:
    from desk.model_trial import try_model

    connections.url("ollama")
    settings = connections.settings
    settings.check_ca_file()
    leaves = tuple(filter(None, [where_mail_goes(settings)]))
    try:
        if problem := probe_model(settings):
            raise TriageError(problem)
        trial = try_model(settings)
    except TriageError as error:
        return Finding("model", False, str(error), warnings=leaves)
    where = "" if leaves else " The model is reached on this machine."
    return Finding("model", True, trial.detail + where, warnings=leaves + trial.warnings)
