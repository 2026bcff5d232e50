"""`triage doctor`: tries each connection, and names the step that fails."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from redis import Redis, RedisError

from cases.errors import SettingsError, TriageError
from cases.storage.checkpoints import saver_name
from cases.storage.connection import connect
from cases.storage.format import require_format
from desk.connections import Connections
from embedded.errors import EmbeddedError
from embedded.models import has_model
from mail.transport.imap_session import InboxError
from mail.transport.inbox import Inbox, open_inbox
from mail.transport.outbox import SmtpError, SmtpOutbox
from mail.transport.server import MailServer
from worker.setup.settings import Settings, variable

_DURABLE = {"maxmemory-policy": "noeviction", "appendonly": "yes", "appendfsync": "always"}


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str
    wrong_setting: bool = False
    step: str = ""
    warnings: tuple[str, ...] = ()


class _StepFailed(TriageError):
    def __init__(self, step: str, problem: object, remedy: str) -> None:
        super().__init__(f"{step}: {str(problem).rstrip('.')}. {remedy}")
        self.step = step


def examine(settings: Settings, only: Collection[str] = ()) -> Iterator[Finding]:
    checks: dict[str, Callable[[Connections], str]] = {
        "settings": _settings,
        "redis": _redis,
        "imap": _imap,
        "smtp": _smtp,
        "model": _model,
        "docs": _docs,
        "tracker": _tracker,
        "customers": _customers,
        "alerts": _alerts,
    }
    if unknown := set(only) - set(checks):
        raise SettingsError(f"There is no check called {min(unknown)!r}. Choose from {', '.join(checks)}.")
    with Connections(settings) as connections:
        for name in only or checks:
            try:
                detail = checks[name](connections)
                yield Finding(name, True, detail, warnings=_redis_warnings(connections) if name == "redis" else ())
            except SettingsError as error:
                yield Finding(name, False, str(error) if name == "settings" else f"settings: {error}", True, "settings")
            except (TriageError, EmbeddedError) as error:
                yield Finding(name, False, str(error), step=error.step if isinstance(error, _StepFailed) else "")


def _settings(connections: Connections) -> str:
    settings = connections.settings
    settings.require("address")
    settings.check_paths()
    return f"{settings.address}, in {settings.mode} mode"


def _redis(connections: Connections) -> str:
    try:
        with connect(connections.url("redis")) as redis:
            require_format(redis)
            where = "embedded" if "redis" in connections.embedded else "connected"
            return f"{where}, with the {saver_name(redis, record=False)} saver"
    except RedisError as error:
        raise TriageError(f"{error} Check TRIAGE_REDIS_URL.") from None


def _redis_warnings(connections: Connections) -> tuple[str, ...]:
    with connect(connections.url("redis")) as redis:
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


def _imap(connections: Connections) -> str:
    settings = connections.settings
    settings.check_ca_file()
    server, logged_in = settings.imap, False
    try:
        with open_inbox(server) as inbox:
            logged_in = True
            inbox.select()
            sent = inbox.find_sent_folder(settings.sent_folder)
            if sent:
                _open_sent(inbox, sent)
    except InboxError as error:
        raise _explained(settings, "imap", server, "folder" if logged_in else error.step, error) from None
    opened = f"logged in to {server}{' with OAuth' if server.tokens else ''} and opened {server.folder}"
    if sent:
        return f"{opened}; the Sent folder is {sent}" + (", where we file replies" if settings.files_in_sent else "")
    return f"{opened}; there is no Sent folder, so colleagues' answers go unseen (TRIAGE_SENT_FOLDER names one)"


def _open_sent(inbox: Inbox, folder: str) -> None:
    try:
        inbox.select(folder)
    except InboxError as error:
        raise _StepFailed("folder", error, "Name the Sent folder in TRIAGE_SENT_FOLDER.") from None


def _smtp(connections: Connections) -> str:
    settings = connections.settings
    if settings.mode == "shadow" and not settings.smtp_url:
        return "not needed in shadow mode"
    settings.check_ca_file()
    server = settings.smtp
    try:
        SmtpOutbox(server).check()
    except SmtpError as error:
        raise _explained(settings, "smtp", server, error.step, error) from None
    limits = [f"{limit} a {'minute' if window == 60 else 'day'}" for window, limit in settings.send_limits.items()]
    pace = f"; replies are paced to {' and '.join(limits)}" if limits else ""
    how = " with OAuth" if server.tokens else ""
    return f"{'logged in' if server.user else 'connected'} to {server}{how}; nothing was sent{pace}"


def _explained(settings: Settings, protocol: str, server: MailServer, step: str, error: Exception) -> _StepFailed:
    url, provider = variable(f"{protocol}_url"), settings.provider(protocol)
    rights = f"{getattr(provider, f'{protocol}_remedy')} See {provider.page}." if provider and server.tokens else ""
    if step == "certificate":
        remedy = "The host must be named as in its certificate. For a private authority, set TRIAGE_CA_FILE."
    elif step == "token" and provider:
        reach = "Check the network, and TRIAGE_OAUTH_URL if it is set."
        remedy = f"{provider.token_remedy if ': HTTP 4' in str(error) else reach} See {provider.page}."
    elif step == "login":
        hint = f" {provider.password_remedy} See {provider.page}." if provider else ""
        remedy = rights or f"Check the user in {url}, and {variable(f'{protocol}_password')}.{hint}"
    elif step == "folder":
        # Exchange accepts a token without rights on the mailbox, and objects only when a folder is opened.
        remedy = f"Check the folder at the end of {url}. {rights}".strip()
    else:
        step = "connect"
        remedy = f"Check the host and port in {url}: {protocol}s:// is for a TLS port, {protocol}:// for STARTTLS."
    return _StepFailed(step, error, remedy)


def _model(connections: Connections) -> str:
    settings = connections.settings
    if not has_model(connections.url("ollama"), settings.ollama_model):
        raise TriageError(f"Ollama does not have {settings.model} yet. `triage pull` or `triage run` fetches it.")
    return f"Ollama has {settings.model}"


def _docs(connections: Connections) -> str:
    folder = connections.settings.docs
    if folder is None:
        return "TRIAGE_DOCS is not set, so every question is held"
    from worker.setup.services import open_docs  # slow to load, and health checks run the other checks often

    docs = open_docs(connections.settings)
    if not (articles := docs.articles()):
        raise TriageError(f"{folder} holds no help articles. Check TRIAGE_DOCS.")
    if problems := docs.problems():
        raise TriageError(
            "Articles that cannot be read: " + "; ".join(f"{name} ({why})" for name, why in problems.items())
        )
    return f"{len(articles)} articles in {folder}"


def _tracker(connections: Connections) -> str:
    from worker.setup.bugs import open_bugs

    with connect(connections.url("redis")) as redis:
        return open_bugs(connections.settings, redis).check()


def _customers(connections: Connections) -> str:
    from worker.setup.customers import open_customers

    customers = open_customers(connections.settings)
    return customers.check() if customers else "no lookup is set"


def _alerts(connections: Connections) -> str:
    if not connections.settings.alert_urls:
        return "TRIAGE_ALERT_URLS is not set, so nobody is told when mail waits"
    from worker.health.alerts.watch import channels_of

    names = ", ".join(channel.name for channel in channels_of(connections.settings))
    return f"to {names}; `triage alerts test` sends one"
