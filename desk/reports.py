"""The report as the settings ask for it: by the team's days, and in each mailbox's business hours."""

from datetime import date

from cases.storage.store import CaseStore
from worker.insight.comparison import OpenDocs
from worker.insight.report import Period, Section, build_report
from worker.setup.bugs import open_bugs
from worker.setup.settings import Settings


def period_of(settings: Settings, since: date | None, until: date | None, mailbox: str = "") -> Period:
    return Period.of(since, until, settings.nearest_to(mailbox).zone)


def report_on(
    store: CaseStore, settings: Settings, period: Period, docs: OpenDocs | None, mailbox: str = "", only: str = ""
) -> list[Section]:
    ledger = open_bugs(settings, store.redis)
    return build_report(
        store, ledger, period, docs, mailbox, hours_of=lambda name: settings.nearest_to(name).hours, only=only
    )
