"""The team's own hold rules, applied once more to a reply that has waited: one may have been added meanwhile."""

from functools import cached_property

from backends.customers import Customers, field_name
from cases.errors import NeedsPerson
from cases.holds import Hold
from cases.model import Case
from judgement.holds.foreign import is_accepted
from judgement.holds.rules import Message, OwnRules, holds_for_signs
from judgement.said import what_was_said
from worker.intake.routing import held_elsewhere
from worker.setup.customers import open_customers
from worker.setup.settings import Settings


class LateRules:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._ours = settings, settings.ours
        self._rules = OwnRules(settings.hold_senders, settings.hold_domains, settings.hold_phrases)

    def apply(self, case: Case) -> None:
        for mail in case.unanswered if self._rules != OwnRules() else []:
            said = what_was_said(mail.subject, mail.text, self._rules.phrases) if self._rules.phrases else mail
            message = Message(said.subject, said.text, tuple(filter(None, (mail.sender, mail.reply_to))))
            if matched := holds_for_signs([], message, self._rules).get(Hold.OWN_RULE):
                raise NeedsPerson(Hold.OWN_RULE, matched)
        if self._settings.hold_tiers and (tier := self._tier(case)):
            theirs, *held = (field_name(name).replace("_", "") for name in (tier, *self._settings.hold_tiers))
            if theirs in held:
                raise NeedsPerson(Hold.TIER, tier)
        if self._ours.is_colleague(case.mail.reply_to):
            raise NeedsPerson(Hold.COLLEAGUE, "")
        is_listed = not case.language or case.language == "en" or is_accepted(case.language, self._settings.languages)
        if not is_listed and Hold.LANGUAGE not in case.holds:  # a case that is held for it may get a receipt
            raise NeedsPerson(Hold.LANGUAGE, str(case.language))
        for mail in case.unanswered if self._settings.mailboxes else []:
            if why := held_elsewhere(mail, self._settings.nearest_to(mail.mailbox_name), self._settings):
                raise NeedsPerson(Hold.OTHER_MAILBOX, why)

    def _tier(self, case: Case) -> str:
        """The customers' records may have been set up together with the rule, so they were never asked."""
        record = case.customer or (self._customers and self._customers.by_address(case.mail.customer))
        return record.get("tier", "") if record else ""

    @cached_property
    def _customers(self) -> Customers | None:
        return open_customers(self._settings)
