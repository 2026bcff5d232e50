"""A mail that names several of our mailboxes is one case. This chooses its mailbox, whichever reads it first."""

from cases.holds import Hold
from cases.model import Mail
from judgement.holds.rules import Message, OwnRules, holds_for_signs
from worker.setup.settings import Settings


def answering(mail: Mail, reader: Settings) -> Settings:
    """The first that it names, passing over one in shadow mode."""
    reached = _reached(mail, reader)
    return next((mailbox for mailbox in reached if mailbox.mode != "shadow"), reached[0])


def route(mail: Mail, reader: Settings) -> None:
    """Any other mailbox that would hold the mail holds it."""
    if not reader.mailboxes:
        return
    chosen = answering(mail, reader)
    mail.answered_from = chosen.mailbox_name
    if why := held_elsewhere(mail, reader, chosen):
        mail.holds[Hold.OTHER_MAILBOX.value] = why


def held_elsewhere(mail: Mail, reader: Settings, chosen: Settings) -> str:
    """Why the other mailboxes that it reached would hold it. Empty if none would."""
    others = (other for other in _reached(mail, reader) if other.mailbox_name != chosen.mailbox_name)
    return " ".join(why for other in others if (why := _would_hold(other, chosen, mail)))


def _reached(mail: Mail, reader: Settings) -> list[Settings]:
    owners = [(mailbox, mailbox.ours) for mailbox in reader.each_mailbox()] if reader.mailboxes else []
    named = [box for address in (*mail.to, *mail.cc) for box, ours in owners if ours.is_this_mailbox(address)]
    return list({mailbox.mailbox_name: mailbox for mailbox in (*named, reader)}.values())


def _would_hold(other: Settings, answering: Settings, mail: Mail) -> str:
    rules = OwnRules(other.hold_senders, other.hold_domains, other.hold_phrases)
    if found := holds_for_signs([], Message(mail.subject, mail.text, (mail.customer, mail.reply_to)), rules):
        return f"{other.mailbox_name} has a rule for {found[Hold.OWN_RULE]}."
    if set(other.hold_tiers) - set(answering.hold_tiers):
        return f"{other.mailbox_name} holds some tiers of customers."
    may_go_unseen = answering.mode in ("auto", "earned")
    if may_go_unseen and other.mode not in ("auto", answering.mode):
        return f"{other.mailbox_name} is in {other.mode} mode."
    return ""
