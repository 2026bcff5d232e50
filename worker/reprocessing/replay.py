"""Sets a stored case back to where its last pass through the graph began, so that a rerun is like for like."""

from backends.bugs import BugReport, Filing, RecordingBugs
from cases.decisions import decisions_made
from cases.holds import Trait, having
from cases.model import SENDING_BACK, Case
from worker.reprocessing.history import outage_holds


def rewound(case: Case, *, files_bugs: bool) -> Case:
    """From the stored, parsed mails: the raw ones may have been cut."""
    # These keep a bug report's words off an outside tracker, even if today's rules would miss them.
    carried = set(having(Trait.CONFIDENTIAL, case.holds) if files_bugs else ())
    if len(case.mails) > 1 or decisions_made(case) & {*SENDING_BACK, "retry"}:
        # Its last pass began with the holds of those before it. Late ones would turn no draft into a holding reply.
        late = {} if case.draft else having(Trait.AFTER_DRAFT, case.holds)
        carried |= case.holds.keys() - outage_holds(case) - late.keys()
    return Case(
        id=case.id,
        mailbox=case.mailbox,
        mails=case.mails,
        replies=[reply for reply in case.replies if reply.state == "sent" and reply.answers != case.mail.key],
        holds={name: detail for name, detail in case.holds.items() if name in carried},
        ticket=case.ticket,
        customer_id=case.customer_id,
        corrected=case.corrected,
        intent=case.intent if case.corrected else None,
    )


class KnownTickets(RecordingBugs):
    """Files nothing, and names the ticket that the report already has."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        self._case = case

    def file(self, report: BugReport) -> Filing:
        own = (r.ticket for r in self._case.requests if r.ticket and report.description.startswith(r.text))
        ticket = next(own, self._case.ticket)
        return Filing(ticket=ticket, reporters=1, incident=False) if ticket else super().file(report)
