"""The "it is fixed" drafts: one parked case for each reporter of a fixed bug."""

from contextlib import suppress
from functools import partial
from hashlib import sha256

from backends.bugs.ledger import Ledger
from backends.bugs.records import Bug, Reporter
from backends.language import language_of
from cases.conversation import link
from cases.errors import Refused
from cases.events import Happened
from cases.holds import Hold, Trait, having
from cases.lifecycle import Move
from cases.model import Case, Status, now
from cases.storage.restored import may_predate_restore
from cases.storage.store import CaseStore
from judgement.answering.wording import Answer, compose, untranslated_language
from worker.setup.settings import Settings


def settle_notices(ledger: Ledger, store: CaseStore, settings: Settings) -> None:
    """Draft the notices that are owed, and mark the waiting ones of a ticket that is no longer fixed."""

    def settle(bug: Bug) -> None:
        for case in waiting_notices(store, bug.ticket):
            store.update(case.id, partial(_say_how_it_stands, bug))
        if bug.state == "fixed":
            for reporter in ledger.reporters(bug):
                if reporter.mail.reply_to:
                    report = store.peek(reporter.case_id)
                    mailbox = report.mailbox if report else reporter.mail.mailbox_name
                    language = report.language if report else language_of([(reporter.mail.subject, reporter.mail.text)])
                    store.add_once(_notice(bug, reporter, _doubts(store, reporter), settings, mailbox, language))

    ledger.settle_notices(settle)


def waiting_notices(store: CaseStore, ticket: str | None = None) -> list[Case]:
    """Of one ticket, or of all. A notice that was sent and then answered is an ordinary conversation."""
    return [
        case
        for case in store.notices_needing_person()
        if ticket in (None, case.mails[0].fixed_ticket) and not any(reply.state == "sent" for reply in case.replies)
    ]


def why_not_in_bulk(store: CaseStore, case: Case, bug: Bug) -> str:
    """Why a person must read this notice before it goes out. Empty if it is as it was drafted."""
    if bug.state != "fixed":
        return f"{bug.ticket} is no longer closed as fixed."
    if len(case.mails) > 1:
        return "The customer has written since."
    if other_holds := [name for name in case.holds if name != Hold.BUG_FIXED]:
        return f"It is also held for {', '.join(other_holds)}."
    if case.status is not Status.PARKED or case.revision != 1:
        return "It has changed since it was drafted."
    # A follow-up to the report, such as "it is still broken", joins the report's case and not this one.
    notice = case.mail
    for report in store.linked([link(notice.customer, notice.message_id)]):
        if report.status is Status.REJECTED:
            return f"The report's case {report.id} was rejected."
        if report.needs_person and (delicate := having(Trait.SENSITIVE, report.holds)):
            return f"The report's case {report.id} still waits for a person, for {', '.join(delicate)}."
        if report.mail.message_id != notice.message_id and report.mail.received_at >= notice.received_at:
            return f"The customer has written since, in case {report.id}."
    return ""


def _say_how_it_stands(bug: Bug, case: Case) -> None:
    case.hold(Hold.BUG_FIXED, "" if bug.state == "fixed" else f"But {bug.ticket} is no longer closed as fixed.")


def _doubts(store: CaseStore, reporter: Reporter) -> dict[str, str]:
    doubts = dict(reporter.mail.holds)
    if may_predate_restore(store.redis, reporter.mail):
        doubts[Hold.RESTORED.value] = ""
    with suppress(Refused):  # the report's case may be gone
        case = store.get(reporter.case_id)
        doubts |= having(Trait.ADDRESS_DOUBT, case.holds)
        if case.status is Status.REJECTED:
            doubts[Hold.WROTE_BACK.value] = f"The report's case {case.id} was rejected."
    return doubts


def _notice(
    bug: Bug, reporter: Reporter, doubts: dict[str, str], settings: Settings, mailbox: str, language: str | None
) -> Case:
    settings = settings.nearest_to(mailbox)
    ticket, mail = str(bug.ticket), reporter.mail
    # With the bug's id, because two repositories can each have a GH-1.
    key = sha256(f"{bug.id} {ticket} {mail.customer.lower() or mail.key}".encode()).hexdigest()
    copy = {"key": key, "fixed_ticket": ticket, "holds": {}, "received_at": now(), "arrived_at": None}
    text = settings.voice.speaking(language).fixed_notice
    written_in = untranslated_language(text, settings.fixed_notice, language)
    answer = Answer(text.replace("{ticket}", ticket), ticket=ticket, language=written_in)
    case = Case(
        mailbox=mailbox,
        language=language,
        mails=[mail.model_copy(update=copy)],
        intent="bug",
        urgency="low",
        summary=f"{ticket} is fixed.",
        ticket=ticket,
        holds={Hold.BUG_FIXED.value: "", **doubts},
    )
    case.offer(compose([answer], settings.voice, name=mail.sender_name, language=language), "fixed_text")
    case.move(Move.HELD)
    case.log(Happened.PARKED, f"{ticket}, reported in case {reporter.case_id}, was closed as fixed")
    return case
