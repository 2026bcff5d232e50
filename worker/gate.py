"""The last checks before a reply goes to the mail server."""

import time
from contextlib import ExitStack, suppress
from dataclasses import replace

from cases.errors import NeedsPerson, Postponed, TimedOut, Transient, caused_by
from cases.holds import Hold
from cases.model import Case
from cases.storage.health import keep_pulse, note_pulse
from cases.storage.limits import Limit, sender_limit_name, take_place
from cases.storage.pause import wait_if_paused, waited_out_a_pause
from cases.storage.store import CaseStore
from mail.transport.imap_session import InboxError
from mail.transport.inbox import Inbox, open_inbox
from mail.transport.outbox import RecipientRefused, SmtpError
from worker.health.probes import ATTEMPT_COUNTS_FOR, PROBE_COUNTS_FOR, probe_soon
from worker.intake.sent_folder import SentFolder
from worker.setup.logs import scrub
from worker.setup.settings import Settings

_HOUR, _DAY = 3600, 86_400


class LiveGate:
    def __init__(self, store: CaseStore, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._connection = ExitStack()
        self._inbox: Inbox | None = None  # kept open, since a login for each reply would be slow and throttled

    def admit(self, case: Case, *, automatic: bool) -> None:
        wait_if_paused(self._store.redis)  # first, so that a paused reply takes no place under any limit
        if automatic:
            self._let_the_burst_end(case)
            self._stay_under_the_caps(case)
        self._keep_to_the_providers_pace(case)
        if self._settings.imap_url:
            self._look_for_a_colleagues_answer(case)

    def last_call(self) -> None:
        wait_if_paused(self._store.redis)

    def note_outcome(self, error: NeedsPerson | None) -> None:
        redis = self._store.redis
        if error is None:
            keep_pulse(redis, "send", ATTEMPT_COUNTS_FOR)
            keep_pulse(redis, "smtp", PROBE_COUNTS_FOR)
        elif isinstance(error, SmtpError) and not isinstance(error, RecipientRefused):
            if error.step:  # it failed before the reply came into it, so a probe can tell when that is over
                note_pulse(redis, "smtp", PROBE_COUNTS_FOR, scrub(str(error)))
                probe_soon(redis, "smtp")
            else:
                note_pulse(redis, "send", ATTEMPT_COUNTS_FOR, scrub(str(error)))

    def _let_the_burst_end(self, case: Case) -> None:
        settled_at = case.mail.received_at.timestamp() + self._settings.settle_seconds
        if 0 < settled_at - time.time() <= self._settings.settle_seconds:  # more means that the clock stepped back
            raise Postponed(settled_at)

    def _stay_under_the_caps(self, case: Case) -> None:
        """These end a loop with a responder that has no telltale headers."""
        sender = Limit(sender_limit_name(case.mail.reply_to), _DAY, self._settings.auto_replies_per_sender)
        hourly = Limit("automatic", _HOUR, self._settings.auto_replies_per_hour)
        if waited_out_a_pause(case):
            sender, hourly = (_as_of_arrival(limit, case) for limit in (sender, hourly))
        if full := take_place(self._store.redis, case.mail.key, [sender, hourly]):
            what = "to this sender in a day (TRIAGE_AUTO_REPLIES_PER_SENDER)"
            if full[0] is hourly:
                what = "in an hour (TRIAGE_AUTO_REPLIES_PER_HOUR)"
            raise NeedsPerson(Hold.REPLY_CAP, f"At most {full[0].most} go out {what}.")

    def _keep_to_the_providers_pace(self, case: Case) -> None:
        limits = [Limit(f"sends:{seconds}", seconds, most) for seconds, most in self._settings.send_limits.items()]
        if full := take_place(self._store.redis, case.mail.key, limits):
            limit, wait = full
            if wait > _HOUR and not waited_out_a_pause(case):
                detail = (
                    f"The limit of {limit.most} a day (TRIAGE_SENDS_PER_DAY) is used up for {wait // _HOUR} h more."
                )
                raise NeedsPerson(Hold.SEND_FAILED, detail)
            raise Postponed(time.time() + wait)

    def _look_for_a_colleagues_answer(self, case: Case) -> None:
        sent_folder = SentFolder(self._store, self._settings)
        if self._inbox:
            with suppress(InboxError):  # the server may have closed a connection that sat idle
                sent_folder.look_again(self._inbox, case)
                return
        self._inbox = None
        self._connection.close()
        try:
            self._inbox = self._connection.enter_context(open_inbox(self._settings.imap))
            sent_folder.look_again(self._inbox, case)
        except InboxError as error:
            kind = TimedOut if caused_by(error, TimeoutError) else Transient
            raise kind(Hold.SEND_FAILED, f"Could not look in Sent for a colleague's answer. {error}") from error


def _as_of_arrival(limit: Limit, case: Case) -> Limit:
    """A pause's backlog goes out all at once, so each reply counts towards the hour or day in which its mail came."""
    return replace(limit, name=f"{limit.name}:{case.mail.received_at.timestamp() // limit.seconds:.0f}")
