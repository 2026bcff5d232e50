"""The alerts' texts."""

from backends.notifications import Alert, Level
from cases.holds import Trait, explain, having
from cases.model import Case
from cases.storage.evidence import Change
from mail.reading.automated import ALERT_PREFIX
from worker.health.status import ago
from worker.setup.settings import Settings

_LISTED = 10  # chat services cut long messages
_CHANGES: dict[str, tuple[str, Level]] = {
    "promoted": ("Topics promoted to sending unseen", "success"),
    "withdrawn": ("Topics withdrawn from sending unseen", "warning"),
}


def waiting_since(case: Case) -> float:
    return case.unanswered[0].received_at.timestamp()


def about_cases(what: str, cases: list[Case], level: Level, settings: Settings) -> Alert:
    lines = [_line(case, settings) for case in cases[:_LISTED]]
    if len(cases) > _LISTED:
        lines.append(f"And {len(cases) - _LISTED} more: {settings.page_url}/")
    return Alert(f"{ALERT_PREFIX} {what}: {len(cases)}", "\n\n".join(lines), level)


def about_service(news: str, detail: str, level: Level, settings: Settings) -> Alert:
    return Alert(f"{ALERT_PREFIX} {news}", f"{detail}\n{settings.page_url}/".strip(), level)


def about_changes(what: str, changes: list[Change], settings: Settings) -> Alert:
    lines = [f"{change.topic or 'Some drafts'}: {change.why}" for change in changes[:_LISTED]]
    if len(changes) > _LISTED:
        lines.append(f"And {len(changes) - _LISTED} more.")
    if settings.mode != "earned":
        lines.append(f"This takes effect only in earned mode. The mode is {settings.mode}.")
    title, level = _CHANGES[what]
    link = f"{settings.page_url}/autonomy"
    if settings.mailboxes:
        title, link = f"{title} in {settings.mailbox_name}", f"{link}?mailbox={settings.mailbox_name}"
    return Alert(f"{ALERT_PREFIX} {title}: {len(changes)}", "\n".join([*lines, link]), level)


def _line(case: Case, settings: Settings) -> str:
    labels = ", ".join(
        filter(None, [case.mailbox if settings.mailboxes else "", case.urgency, case.intent, case.status])
    )
    gravest_first = list(having(Trait.ALERTS_AT_ONCE, case.holds) | case.holds)
    why = " ".join(explain(name, "") for name in gravest_first[:3])  # a hold's detail can quote the mail
    whose = f" It is assigned to {case.assignee}." if case.assignee else ""
    return (
        f"Case {case.id} ({labels}) came {ago(waiting_since(case))}.{whose} {why}\n{settings.page_url}/cases/{case.id}"
    )
