"""Tells customers that their held mail has arrived. It runs beside the cases' own work, and holds none of that up."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from backends.language import detect_language
from basics.language_names import main_code
from cases.errors import NeedsPerson, Postponed, Refused, Superseded, Transient
from cases.events import Happened
from cases.model import SYSTEM, Case, Reply, Status
from cases.receipts import may_get_receipt, note_undelivered
from cases.storage.keys import of_mailbox
from cases.storage.pause import current_pause
from cases.storage.receipts import receipts_since
from cases.storage.store import CaseStore
from mail.compose import Outgoing, compose_receipt, is_receipt
from mail.transport.outbox import Outbox, OutcomeUnknown, SmtpError
from worker.gate import LiveGate
from worker.lines import Lines
from worker.setup.logs import scrub
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

_WORTH_SENDING_FOR = 3600  # seconds after the mail came
_RETRY_SECONDS = 60
_TURN_SECONDS = 2.0  # replies wait for the same place at the mail server


class Receipts:
    def __init__(
        self, store: CaseStore, settings: Settings, way_out: Callable[[Settings], tuple[Outbox, LiveGate]]
    ) -> None:
        self._store, self._way_out = store, way_out
        self._mailboxes = [box for box in settings.each_mailbox() if box.sends_receipts and box.mode != "shadow"]
        self._not_before: dict[tuple[str, str], float] = {}  # only saves work: the claim is in the case

    def send_due(self, lines: Lines) -> None:
        if not self._mailboxes or current_pause(self._store.redis):
            return
        oldest = time.time() - _WORTH_SENDING_FOR
        ids = self._store.ids([Status.PARKED], since=oldest)
        recent = set(ids)
        self._not_before = {key: until for key, until in self._not_before.items() if key[1] in recent}
        for settings in self._mailboxes:
            name = settings.mailbox_name
            due = [id_ for id_ in ids if self._not_before.get((name, id_), 0) <= time.time()]
            if due and (since := receipts_since(self._store.redis, name)):
                with lines.place_at(of_mailbox("send", name)) as placed:
                    if placed:
                        self._take_turn(settings, due, max(since, oldest))
                lines.call_next(of_mailbox("send", name))

    def _take_turn(self, settings: Settings, ids: list[str], since: float) -> None:
        ends_at = time.monotonic() + _TURN_SECONDS
        for case in self._store.each(ids, at_once=20):
            if case.status is Status.PARKED:
                owed = case.mailbox == settings.mailbox_name and _is_owed(case, since)
                self._not_before[settings.mailbox_name, case.id] = self._send(case, settings) if owed else math.inf
            if time.monotonic() > ends_at:
                return

    def _send(self, case: Case, settings: Settings) -> float:
        """Returns when to look at the case again."""
        texts = settings.voice.speaking(case.language)
        if not (text := texts.receipt.strip()):
            return math.inf
        outbox, gate = self._way_out(settings)
        is_translated = text != settings.receipt.strip()
        language = main_code(case.language if is_translated else detect_language(text))
        outgoing = compose_receipt(
            case, text, address=settings.address, name=settings.name, language=language, no_subject=texts.subject
        )
        receipt = Reply(
            answers=case.mail.key, message_id=outgoing.message_id, to=outgoing.recipients, text=text, by=SYSTEM
        )
        claim = _Claim(self._store, gate, case.id, receipt, outgoing)
        try:
            gate.admit_receipt(case)
            outbox.send(outgoing, claim)
        except Postponed as postponed:
            return min(postponed.until, time.time() + _RETRY_SECONDS)
        except (Superseded, Refused):  # the case has moved on, or is gone
            return 0
        except OutcomeUnknown:
            claim.unconfirmed()
        except NeedsPerson as error:
            log.info("case=%s got no receipt: %s", case.id, error.hold)
            if isinstance(error, Transient):
                return time.time() + _RETRY_SECONDS
            if isinstance(error, SmtpError):
                claim.refused(scrub(str(error)))
        return math.inf


def _is_owed(case: Case, since: float) -> bool:
    # A responder that answers from a new address each time starts a new case each time.
    answers_one = any(is_receipt(id_) for mail in case.mails for id_ in mail.references)
    return may_get_receipt(case) and case.mails[0].came_at.timestamp() >= since and not answers_one


@dataclass
class _Claim:
    store: CaseStore
    gate: LiveGate
    case_id: str
    receipt: Reply
    outgoing: Outgoing

    def claim(self) -> None:
        def change(case: Case) -> None:
            if case.receipt == self.receipt:
                return  # our own write, seen again after a broken connection
            if not may_get_receipt(case) or case.mail.key != self.receipt.answers:
                raise Superseded
            self.gate.last_call()
            case.receipt = self.receipt.model_copy()

        self.store.update(self.case_id, change)

    def accepted(self) -> None:
        def change(case: Case) -> None:
            if case.receipt and case.receipt.state == "claimed":
                case.receipt.state, case.receipt.known_as = "sent", self.outgoing.receipt.known_as
                case.log(Happened.RECEIPT, f"to {', '.join(case.receipt.to)}")

        self._record(change)

    def declined(self) -> None:
        self._record(lambda case: setattr(case, "receipt", None))

    def unconfirmed(self) -> None:
        self._record(lambda case: setattr(case.receipt, "state", "unconfirmed"))

    def refused(self, detail: str) -> None:
        """For good, so that no worker tries again."""

        def change(case: Case) -> None:
            if not case.receipt:
                case.receipt = self.receipt.model_copy()
                note_undelivered(case, detail)

        self._record(change)

    def _record(self, change: Callable[[Case], None]) -> None:
        with suppress(Refused):  # erased meanwhile
            self.store.update(self.case_id, change)
