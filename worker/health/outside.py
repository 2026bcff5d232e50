"""The outside services, and how each is tried. `status`, `doctor`, the probes, the alerts and the retries read this.

What is slow to load is imported late, because `triage status` must start quickly.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel
from redis import Redis, RedisError

from cases.errors import TriageError
from cases.holds import Hold
from cases.model import FIRST_MAILBOX
from cases.storage import keys
from cases.storage.health import Work, read_pulse
from mail.transport.outbox import SmtpOutbox
from worker.health.mail_servers import examine_imap, examine_smtp
from worker.health.site import examine_site
from worker.setup.settings import Settings

if TYPE_CHECKING:
    from backends.language_model import Model
    from worker.setup.services import Services

# What an alert says is down.
INTAKE, SENDING, THE_MODEL = "Intake", "Sending", "The model"

GetRedis = Callable[[], Redis]  # called only where it is needed, since it may start the embedded one


@dataclass(frozen=True)
class Outside:
    """Each way of trying it raises a TriageError or an OSError if it is down."""

    name: str  # of its check, and of its pulse
    in_use: Callable[[Settings], object] = lambda _: True
    needed_for: str = ""
    of_each_mailbox: bool = False
    examine: Callable[[Settings, GetRedis], str] | None = None  # for `doctor`, which tries the embedded ones itself
    probe: Callable[[Settings, GetRedis], object] | None = None  # None if the part that uses it records its pulse
    attempts: Work | None = None  # real use, which can fail although the probe passes
    hold: Hold | None = None  # on the cases that its outage parked
    before_retry: Callable[["Services", Redis], object] | None = None  # if the probe does not show enough

    def users(self, settings: Settings) -> list[Settings]:
        return settings.each_mailbox() if self.of_each_mailbox else [settings.of_mailbox(FIRST_MAILBOX)]


class _Greeting(BaseModel):
    reply: str


def greet(model: "Model") -> None:
    """A real question: a server also lists a model that it cannot load."""
    model.ask([("user", 'Answer in JSON: {"reply": "ok"}')], _Greeting, 16)


def _can_send(services: "Services", redis: Redis) -> None:
    # The probe's word comes first, because it takes care not to lock the account with a wrong password.
    probe = read_pulse(redis, keys.of_mailbox("smtp", services.settings.mailbox_name))
    if services.settings.mode == "shadow" or (probe.problem and not probe.overdue):
        raise TriageError("Nothing can be sent now.")
    SmtpOutbox(services.settings.smtp).check()


def _docs(settings: Settings, *, every_article: bool) -> str:
    if (folder := settings.articles_folder) is None:
        return "TRIAGE_DOCS is not set, nor TRIAGE_DOCS_URL, so only saved answers can answer a question"
    if settings.mirrors_site and not folder.is_dir():
        return "the site has not been copied to this machine yet"
    from worker.setup.services import open_docs

    if not every_article:
        settings.check_paths()
    docs = open_docs(settings)
    if not (articles := docs.articles()):
        remedy = "Run `triage pull`" if settings.mirrors_site else "Check TRIAGE_DOCS"
        raise TriageError(f"{folder} holds no help articles. {remedy}.")
    if not every_article:
        return f"{len(articles)} articles in {folder}"
    states = docs.states()
    if problems := {name: state.problem for name, state in states.items() if state.problem}:
        unread = "; ".join(f"{name} ({why})" for name, why in problems.items())
        raise TriageError(f"Articles that cannot be read: {unread}")
    if not (shown := [state for state in states.values() if state.is_searched]):
        raise TriageError(f"{folder} holds only drafts, unlisted pages and pages without text. Check TRIAGE_DOCS.")
    unlinked = sum(not state.has_link for state in shown)
    said = f"{len(shown)} articles in {folder}; {unlinked} {'has' if unlinked == 1 else 'have'} no link"
    said += " (set docs_url)" if unlinked and not settings.docs_url else ""
    left_out = len(states) - len(shown)
    return said + (f"; drafts, partials (_name), unlisted and empty pages left out: {left_out}" if left_out else "")


def _tracker(settings: Settings, redis: GetRedis) -> str:
    from worker.setup.bugs import open_bugs

    return open_bugs(settings, redis()).check()


def _customers(settings: Settings, *, every_row: bool) -> object:
    from worker.setup.customers import open_customers

    if not (customers := open_customers(settings)):
        return "no lookup is set"
    return customers.check() if every_row else customers.by_address("nobody@example.invalid")


def _alerts(settings: Settings, _: GetRedis) -> str:
    if not settings.sends_alerts:
        return "TRIAGE_ALERT_URLS is not set, so nobody is told when mail waits"
    from worker.health.channels import channels_of

    channels = channels_of(settings)
    return f"to {', '.join(channel.name for channel in channels)}; `triage alerts test` sends one"


def _webhooks(settings: Settings, redis: GetRedis) -> str:
    if not settings.webhook_urls:
        return "TRIAGE_WEBHOOK_URLS is not set, so no other system is told of cases"
    from worker.webhooks.receivers import receivers_of

    receivers = receivers_of(settings)
    if down := [f"{receiver.name} is down: {problem}." for receiver in receivers if (problem := receiver.reach())]:
        raise TriageError(f"{' '.join(down)} Check it, and TRIAGE_WEBHOOK_URLS.")
    with suppress(RedisError):  # which has a check of its own
        if (pulse := read_pulse(redis(), "webhooks")).problem and not pulse.overdue:
            raise TriageError(pulse.problem)
    words = "with" if settings.webhook_details else "without"
    return f"{len(receivers)} set, {words} customers' words; `triage webhooks test` sends an event"


OUTSIDE = (
    Outside("redis"),
    Outside("imap", of_each_mailbox=True, needed_for=INTAKE, examine=lambda settings, _: examine_imap(settings)),
    Outside(
        "smtp",
        of_each_mailbox=True,
        in_use=lambda settings: settings.mode != "shadow",
        needed_for=SENDING,
        examine=lambda settings, _: examine_smtp(settings),
        probe=lambda settings, _: SmtpOutbox(settings.smtp).check(),
        attempts="send",
        hold=Hold.SEND_FAILED,
        before_retry=_can_send,
    ),
    Outside(
        "model",
        needed_for=THE_MODEL,
        attempts="model-call",
        hold=Hold.MODEL_UNAVAILABLE,
        before_retry=lambda services, _: greet(services.model),
    ),
    Outside(
        "docs",
        of_each_mailbox=True,
        in_use=lambda settings: settings.articles_folder,
        examine=lambda settings, _: _docs(settings, every_article=True),
        probe=lambda settings, _: _docs(settings, every_article=False),
        hold=Hold.DOCS_UNAVAILABLE,
        before_retry=lambda services, _: services.docs.refresh(),
    ),
    Outside(
        "site",
        of_each_mailbox=True,
        in_use=lambda settings: settings.mirrors_site,
        needed_for="Copying the help site",
        examine=lambda settings, _: examine_site(settings),
    ),
    Outside(
        "tracker",
        in_use=lambda settings: settings.github_repo,
        examine=_tracker,
        probe=_tracker,
        hold=Hold.TRACKER_UNAVAILABLE,
    ),
    Outside(
        "customers",
        of_each_mailbox=True,
        in_use=lambda settings: settings.customers_file or settings.customers_url,
        examine=lambda settings, _: str(_customers(settings, every_row=True)),
        probe=lambda settings, _: _customers(settings, every_row=False),
        hold=Hold.CUSTOMERS_UNAVAILABLE,
    ),
    Outside("alerts", in_use=lambda settings: settings.sends_alerts, examine=_alerts),
    Outside("webhooks", in_use=lambda settings: settings.webhook_urls, examine=_webhooks),
)
