"""The last checks before a reply goes to the mail server."""

import time
from contextlib import suppress
from dataclasses import replace

from cases.belonging import beside
from cases.errors import NeedsPerson, Postponed, Transient
from cases.holds import Hold
from cases.model import Case, Status, Upload
from cases.storage.health import keep_pulse, note_pulse, read_pulse
from cases.storage.keys import of_mailbox
from cases.storage.limits import Limit, sender_limit_name, take_place
from cases.storage.pause import wait_if_paused, waited_out_a_pause
from cases.storage.store import CaseStore
from cases.storage.uploads import read_uploads
from mail.compose import Files
from mail.transport.outbox import RecipientRefused, SmtpError
from worker.health.probes import ATTEMPT_COUNTS_FOR, PROBE_COUNTS_FOR, probe_soon
from worker.intake.last_look import LastLook
from worker.late_rules import LateRules
from worker.setup.logs import scrub
from worker.setup.mail_login import located
from worker.setup.settings import Settings

_HOUR, _DAY = 3600, 86_400


class LiveGate:
    def __init__(self, store: CaseStore, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._name, self._rules = settings.mailbox_name, LateRules(settings)
        self._paced_with = _first_with_this_login(settings)
        readable = [mailbox for mailbox in settings.each_mailbox() if mailbox.imap_url]
        self._looks = {mailbox.mailbox_name: LastLook(store, mailbox) for mailbox in readable}  # they connect when used
        self._addresses = {mailbox.mailbox_name: mailbox.ours for mailbox in readable}

    def admit(self, case: Case, *, automatic: bool) -> None:
        wait_if_paused(self._store.redis)  # first, so that a paused reply takes no place under any limit
        if automatic:
            self._rules.apply(case)
            self._let_the_burst_end(case)
            self._require_own_thread(case)
            self._stay_under_the_caps(case)
        self._keep_to_the_providers_pace(case, case.mail.key)
        read_from, case = self._look_in_sent(case)
        # A reviewer's decision stands, and the claim refuses a case that has been held or closed meanwhile.
        if automatic and not case.holds and case.status is Status.SENDING:
            self._require_untouched(case, read_from)

    def admit_receipt(self, case: Case) -> None:
        """All that an automatic reply must pass."""
        wait_if_paused(self._store.redis)
        self._rules.apply(case)
        self._let_the_burst_end(case)
        self._require_own_thread(case)
        self._require_untouched(case, self._look_in_sent(case)[0])
        self._stay_under_the_caps(case)
        self._keep_to_the_providers_pace(case, f"receipt:{case.id}")

    def files(self, uploads: list[Upload]) -> Files:
        found = read_uploads(self._store.redis, uploads)
        if gone := [upload.name for upload in uploads if all(upload != known for known, _ in found)]:
            raise NeedsPerson(Hold.SEND_FAILED, f"{', '.join(gone)} is no longer stored. Attach it again.")
        return found

    def last_call(self) -> None:
        wait_if_paused(self._store.redis)

    def note_outcome(self, error: NeedsPerson | None) -> None:
        redis, send, smtp = self._store.redis, of_mailbox("send", self._name), of_mailbox("smtp", self._name)
        if error is None:
            keep_pulse(redis, send, ATTEMPT_COUNTS_FOR)
            keep_pulse(redis, smtp, PROBE_COUNTS_FOR)
        elif isinstance(error, SmtpError) and not isinstance(error, RecipientRefused):
            if error.step:  # it failed before the reply came into it, so a probe can tell when that is over
                note_pulse(redis, smtp, PROBE_COUNTS_FOR, scrub(str(error)))
                probe_soon(redis, smtp)
            else:
                note_pulse(redis, send, ATTEMPT_COUNTS_FOR, scrub(str(error)))

    def _let_the_burst_end(self, case: Case) -> None:
        settled_at = case.mail.received_at.timestamp() + self._settings.settle_seconds
        if 0 < settled_at - time.time() <= self._settings.settle_seconds:  # more means that the clock stepped back
            raise Postponed(settled_at)

    def _require_own_thread(self, case: Case) -> None:
        if others := beside(case, self._store.linked):
            raise NeedsPerson(Hold.WROTE_BACK, f"Case {others[0].id} is in the same thread.")

    def _stay_under_the_caps(self, case: Case) -> None:
        """These end a loop with a responder that has no telltale headers."""
        sender = Limit(sender_limit_name(case.mail.reply_to), _DAY, self._settings.auto_replies_per_sender)
        hourly = Limit(of_mailbox("automatic", self._name), _HOUR, self._settings.auto_replies_per_hour)
        if waited_out_a_pause(case):
            sender, hourly = (_as_of_arrival(limit, case) for limit in (sender, hourly))
        if full := take_place(self._store.redis, case.mail.key, [sender, hourly]):
            what = "to this sender in a day (TRIAGE_AUTO_REPLIES_PER_SENDER)"
            if full[0] is hourly:
                what = "in an hour (TRIAGE_AUTO_REPLIES_PER_HOUR)"
            raise NeedsPerson(Hold.REPLY_CAP, f"At most {full[0].most} go out {what}.")

    def _keep_to_the_providers_pace(self, case: Case, holder: str) -> None:
        limits = [
            Limit(of_mailbox(f"sends:{seconds}", self._paced_with), seconds, most)
            for seconds, most in self._settings.send_limits.items()
        ]
        if full := take_place(self._store.redis, holder, limits):
            limit, wait = full
            if wait > _HOUR and not waited_out_a_pause(case):
                detail = (
                    f"The limit of {limit.most} a day (TRIAGE_SENDS_PER_DAY) is used up for {wait // _HOUR} h more."
                )
                raise NeedsPerson(Hold.SEND_FAILED, detail)
            raise Postponed(time.time() + wait)

    def _look_in_sent(self, case: Case) -> tuple[list[str], Case]:
        """Returns the mailboxes that were read, and the case with what was found there."""
        mails = [mail for mail in case.unanswered if mail.mailbox_name in self._looks]
        read_from = [name for name in self._looks if name in (self._name, *(mail.mailbox_name for mail in mails))]
        found = [self._looks[name].in_sent(case) for name in read_from]
        # A copy of the mail lies in each mailbox that it names, and may have been answered from there.
        named = {address for mail in case.unanswered for address in (*mail.to, *mail.cc)}
        owners = {name for name, ours in self._addresses.items() if any(map(ours.is_this_mailbox, named))}
        for name in sorted(owners - {*read_from}):
            if not read_pulse(self._store.redis, of_mailbox("poller", name)).problem:
                with suppress(Transient):  # one that is down stops no other
                    found.append(self._looks[name].in_sent(case))
                    read_from.append(name)
        return read_from, self._store.get(case.id) if any(found) else case

    def _require_untouched(self, case: Case, read_from: list[str]) -> None:
        for mail in (mail for mail in case.unanswered if mail.mailbox_name in self._looks):
            if mail.uid is not None and not mail.fixed_ticket and (how := self._looks[mail.mailbox_name].at(mail)):
                raise NeedsPerson(Hold.DEALT_WITH, how)
            for name in (name for name in read_from if name != mail.mailbox_name):
                if how := self._looks[name].at_copy(mail):
                    raise NeedsPerson(Hold.DEALT_WITH, f"In {name}: {how}")


def _first_with_this_login(settings: Settings) -> str:
    """A provider counts by login, so mailboxes that share one share its limits."""

    def login(mailbox: Settings) -> tuple[str, int, str] | None:
        server = located(mailbox, "smtp") if mailbox.smtp_url else None
        return (server.host, 0 if server.user else server.port, server.user.lower()) if server else None

    sharing = (mailbox.mailbox_name for mailbox in settings.each_mailbox() if login(mailbox) == login(settings))
    return next(sharing, settings.mailbox_name)


def _as_of_arrival(limit: Limit, case: Case) -> Limit:
    """A pause's backlog goes out all at once, so each reply counts towards the hour or day in which its mail came."""
    return replace(limit, name=f"{limit.name}:{case.mail.received_at.timestamp() // limit.seconds:.0f}")
