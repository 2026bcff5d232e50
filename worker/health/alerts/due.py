"""Which alerts are due. One counts as told only once it is delivered."""

from collections.abc import Callable, Collection
from itertools import groupby

from backends.notifications import Alert
from basics.business_hours import BusinessHours
from cases.holds import Trait, having
from cases.model import Case, Status
from cases.storage.evidence import Change
from worker.health.alerts.lateness import is_kept_open, waited
from worker.health.alerts.memory import Told
from worker.health.alerts.wording import about_cases, about_changes, about_service
from worker.health.status import Report
from worker.setup.settings import Settings

_BETWEEN_REMINDERS = 300
_NEWS_FOR = 86_400

Send = Callable[[Alert], bool]


class Outages:
    """A change counts once it has lasted, so a restart or a flapping service stays quiet."""

    def __init__(self, lasting: float) -> None:
        self._lasting = lasting
        self._seen: dict[str, tuple[bool, float]] = {}  # whether it is down, and since when
        self.settled: dict[str, str] = {}  # why it is down; empty if it works

    def observe(self, name: str, problem: str, now: float) -> None:
        if name not in self._seen or self._seen[name][0] != bool(problem) or now < self._seen[name][1]:
            self._seen[name] = (bool(problem), now)
        if now - self._seen[name][1] >= self._lasting:
            self.settled[name] = problem
        else:
            self.settled.pop(name, None)

    def observe_report(self, report: Report, now: float) -> None:
        for name in dict.fromkeys(check.needed_for for check in report.checks if check.needed_for):
            checks = [check for check in report.checks if check.needed_for == name]
            problem = " ".join(check.detail for check in checks if check.state == "down")
            if problem or all(check.state != "unknown" for check in checks):
                self.observe(name, problem, now)


def tell_of_outages(send: Send, told: Told, outages: Outages, settings: Settings, but: Collection[str] = ()) -> None:
    for name, problem in outages.settled.items():
        if name in but:
            continue
        if problem and name not in told.down:
            if send(about_service(f"{name} is down", problem, "failure", settings)):
                told.down.append(name)
        elif not problem and name in told.down and send(about_service(f"{name} works again", "", "success", settings)):
            told.down.remove(name)


def tell_of_cases(send: Send, told: Told, waiting: list[Case], settings: Settings, now: float) -> None:
    told.keep_only({case.id for case in waiting})
    pressing = {case.id: state for case in waiting if (state := _pressing(case)) and not is_kept_open(case)}
    new = [case for case in waiting if case.id in pressing and told.at_once.get(case.id) != pressing[case.id]]
    if not new or send(about_cases("Cases that need a person now", new, "failure", settings)):
        told.at_once = pressing
    # In shadow mode every case waits, and nobody is meant to answer it.
    mailboxes = {name: settings.nearest_to(name) for name in {case.mailbox for case in waiting}}
    waiting = [case for case in waiting if mailboxes[case.mailbox].mode != "shadow"]

    hours = {name: mailbox.hours for name, mailbox in mailboxes.items()}
    at_work = {name for name in hours if hours[name].is_open(now)}

    others = [case for case in waiting if case.mailbox in at_work and case.id not in pressing]
    news = any(told.in_digest.get(case.id) != len(case.mails) and not is_kept_open(case) for case in others)
    # With abs(), a clock that stepped back does not silence them until it has caught up.
    digest_due = news and abs(now - told.digest_at) >= settings.digest_minutes * 60
    if digest_due and send(about_cases("Cases waiting for review", others, "info", settings)):
        told.digest_at = now
        told.in_digest |= {case.id: len(case.mails) for case in others}

    overdue = [
        case
        for case in waiting
        if (case.mailbox in at_work or case.urgency == "critical")
        and _needs_reminder(case, told, mailboxes[case.mailbox], hours[case.mailbox], now)
    ]
    reminder_due = overdue and abs(now - told.reminder_at) >= min(_BETWEEN_REMINDERS, settings.digest_minutes * 60)
    if reminder_due and send(about_cases("Cases past their time limit", overdue, "warning", settings)):
        told.reminder_at = now
        told.reminded |= {case.id: now for case in overdue}


def tell_of_changes(send: Send, told: Told, untold: list[Change], settings: Settings, now: float) -> None:
    """In their order, so that the last word on a topic is its state."""
    mailbox = settings.mailbox_name
    if told.changes_of(mailbox) is None and untold:  # a new channel, or a restored store, is spared the history
        old = next((n for n, change in enumerate(untold) if now - change.at < _NEWS_FOR), len(untold))
        told.note_changes(mailbox, old)
        untold = untold[old:]
    for what, group in groupby(untold, lambda change: change.what):
        if not send(about_changes(what, changes := list(group), settings)):
            return
        told.note_changes(mailbox, (told.changes_of(mailbox) or 0) + len(changes))


def _pressing(case: Case) -> str:
    """Changes when there is news: a further mail, or a further reply in doubt."""
    if case.status is Status.UNCONFIRMED:
        return f"unconfirmed {case.run} {len(case.mails)}"
    cannot_wait = case.urgency == "critical" or having(Trait.ALERTS_AT_ONCE, case.holds)
    return f"critical {len(case.mails)}" if cannot_wait else ""


def _needs_reminder(case: Case, told: Told, settings: Settings, hours: BusinessHours, now: float) -> bool:
    """At its limit, and then each time that its wait has doubled. What is critical does not wait for the morning."""
    clock = BusinessHours() if case.urgency == "critical" else hours
    limit: float = getattr(settings, f"{case.urgency or 'high'}_minutes") * 60
    at_last_reminder = waited(case, clock, told.reminded[case.id]) if case.id in told.reminded else 0
    return waited(case, clock, now) >= max(limit, 2 * at_last_reminder)
