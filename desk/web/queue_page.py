"""The queue, with its filters and its search."""

from dataclasses import asdict, dataclass, fields
from itertools import islice
from typing import get_args

from flask import Blueprint, render_template, request

from cases.holds import Hold
from cases.model import Case, Intent, Status, Urgency
from cases.storage import health
from cases.storage.store import CaseStore
from desk.web.current import desk, just_decided, mailboxes

pages = Blueprint("queue", __name__)

SHOWN = 200
SEARCHED = 5000  # of the closed cases, the newest


@dataclass(frozen=True)
class Filters:
    status: str = ""  # empty for what needs a person
    intent: str = ""
    urgency: str = ""
    hold: str = ""
    q: str = ""
    mailbox: str = ""

    @classmethod
    def of_request(cls) -> "Filters":
        return cls(**{field.name: request.args.get(field.name, "").strip()[:200] for field in fields(cls)})

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    def cases(self, store: CaseStore, most: int) -> list[Case]:
        ids = self.ids(store) if self.given else store.needing_person_ids(most)
        return list(islice(filter(self.admits, store.each(ids)), most))

    def ids(self, store: CaseStore) -> list[str]:
        """In the list's order, before the filters that need the case itself."""
        statuses = [status for status in Status if self.status in (status, "all")]
        return store.ids(statuses)[::-1][:SEARCHED] if self.status else store.needing_person_ids()

    def admits(self, case: Case) -> bool:
        if self.intent not in ("", case.intent) or self.urgency not in ("", case.urgency):
            return False
        if (self.hold and self.hold not in case.holds) or self.mailbox not in ("", case.mailbox):
            return False
        said = (part for mail in case.mails for part in (mail.sender, mail.sender_name, mail.subject, mail.text))
        text = " ".join([case.id, case.ticket or "", *said]).casefold() if self.q else ""
        return all(word in text for word in self.q.casefold().split())


@pages.get("/")
def queue() -> str:
    return _rendered("queue.html")


@pages.get("/queue")
def rows() -> str:
    """The part of the page that updates by itself."""
    return _rendered("rows.html")


def _rendered(template: str) -> str:
    store, filters = desk().store, Filters.of_request()
    cases, several = filters.cases(store, SHOWN + 1), mailboxes()
    return render_template(
        template,
        cases=cases[:SHOWN],
        more=len(cases) > SHOWN,
        several=several,
        searched=SEARCHED,
        filters=filters,
        choices={"status": ["all", *Status], "intent": get_args(Intent), "urgency": get_args(Urgency), "hold": Hold}
        | ({"mailbox": several} if several else {}),
        warnings=health.warnings(store.redis, desk().settings.mailbox_names),
        decided=just_decided(),
    )
