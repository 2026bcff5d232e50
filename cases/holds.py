"""The reasons why a case waits for a person: short fixed names, and what they mean."""

from collections.abc import Mapping
from enum import Flag, StrEnum, auto


class Trait(Flag):
    SENSITIVE = auto()  # its customer gets no mail in bulk while it waits
    CONFIDENTIAL = auto()  # keeps a report's words out of a tracker, which may be public
    RAISES_URGENCY = auto()
    ADDRESS_DOUBT = auto()  # a reply may not reach the person who wrote
    ONLY_DOUBT = auto()  # nothing is wrong with the mail itself
    SERVICE_DOWN = auto()  # the only kind that reprocessing lifts
    TROUBLE = auto()  # says more about the run than about the mail
    NO_FAIR_SEARCH = auto()  # that no article was found does not mean that one is missing
    FOUND_ANEW = auto()  # each pass looks again, so it can lapse
    FROM_LABELS = auto()  # follows from the intent, which a reviewer may have set
    FROM_OUTSIDE = auto()  # sending, a conversation or other customers' mail adds it, so no dry run finds it
    ABOUT_DRAFT = auto()
    AFTER_DRAFT = auto()  # added only once the draft is composed
    OPTIONAL = auto()  # a matter of policy, so a team may switch it off
    ALERTS_AT_ONCE = auto()


_NONE, _ANEW, _DOUBT = Trait(0), Trait.FOUND_ANEW, Trait.ONLY_DOUBT | Trait.FOUND_ANEW
_SECRET, _DOWN = Trait.SENSITIVE | Trait.CONFIDENTIAL, Trait.SERVICE_DOWN | Trait.FOUND_ANEW
_OUTSIDE, _ADDRESS, _LABELS, _UNFAIR = Trait.FROM_OUTSIDE, Trait.ADDRESS_DOUBT, Trait.FROM_LABELS, Trait.NO_FAIR_SEARCH
_OPTIONAL, _ALARM = Trait.OPTIONAL, Trait.RAISES_URGENCY | Trait.ALERTS_AT_ONCE


class Hold(StrEnum):
    meaning: str
    traits: Trait

    def __new__(cls, name: str, meaning: str = "", traits: Trait = _NONE) -> "Hold":
        member = str.__new__(cls, name)
        member._value_, member.meaning, member.traits = name, meaning, traits
        return member

    BILLING = "billing", "It is about billing.", _LABELS
    COMPLEX = "complex", "It is too involved for an automatic answer.", _LABELS | Trait.CONFIDENTIAL
    URGENT = "urgent", "Its urgency is high or critical.", _LABELS | _OPTIONAL
    MONEY = "money", "It speaks of money or cancelling."
    OUTAGE = "outage", "It reports an outage, or that work has stopped.", Trait.RAISES_URGENCY | _OPTIONAL
    DATA_LOSS = "data_loss", "It reports lost data.", Trait.SENSITIVE | Trait.RAISES_URGENCY | _OPTIONAL
    SECURITY = "security", "It is about security.", _SECRET | _ALARM
    LEGAL = "legal", "It is about law or privacy.", _SECRET
    PRESS = "press", "It comes from the press, or speaks of going public.", Trait.SENSITIVE | _OPTIONAL
    SAFETY = "safety", "It speaks of danger or distress.", _SECRET | _ALARM
    UPSET = "upset", "The customer is angry, or asks for a person.", Trait.SENSITIVE | _OPTIONAL
    INSTRUCTIONS = "instructions", "It holds instructions aimed at the assistant."
    LANGUAGE = (
        "language",
        "It is in a language that you have not listed in `languages`, or that we cannot judge.",
        Trait.CONFIDENTIAL,
    )
    OWN_RULE = "own_rule", "One of your own rules holds it.", Trait.CONFIDENTIAL
    UNSURE = "unsure", "We are not sure enough what it is about.", _DOUBT | _LABELS
    NO_REQUEST = "no_request", "It seems to ask nothing of us.", _DOUBT
    WEAK_MATCH = "weak_match", "An article may answer it, but that is not sure enough to send.", _DOUBT | _LABELS
    MAYBE_BUG = "maybe_bug", "It may report a bug. No ticket is filed until you say so.", _DOUBT | _LABELS
    TIER = "tier", "Mail from this customer's tier is always held."
    UNKNOWN_CUSTOMER = (
        "unknown_customer",
        "It is about billing, and its sender is not a known customer.",
        _LABELS,
    )
    INCIDENT = "incident", "Many customers have just reported this bug.", _OUTSIDE
    BUG_FIXED = "bug_fixed", "A bug that this customer reported was closed as fixed.", _OUTSIDE
    NO_DOCS = "no_docs", "The help articles do not answer it.", _DOUBT | _LABELS
    TOO_LONG = "too_long", "It is so long that the model saw only its start.", _ANEW
    DRAFT_FAULTS = "draft_faults", "The draft failed its check.", _ANEW | Trait.ABOUT_DRAFT
    UNREADABLE = "unreadable", "The mail could not be read in full.", Trait.TROUBLE | _UNFAIR
    NO_ADDRESS = "no_address", "It names no address that we can reply to."
    REPLY_TO_DIFFERS = (
        "reply_to_differs",
        "The reply would go to another address than the sender's.",
        _ADDRESS,
    )
    ATTACHMENT = "attachment", "Its point seems to be in an attachment, which only a person can read."
    DMARC_FAILED = (
        "dmarc_failed",
        "Our mail server reports that it failed DMARC, so its sender may be forged.",
        _ADDRESS,
    )
    NO_AUTO_REPLY = "no_auto_reply", "It must not get an automatic reply.", _ADDRESS
    WROTE_BACK = (
        "wrote_back",
        "It continues a conversation that has already had an answer or a decision.",
        _OUTSIDE | _UNFAIR,
    )
    COLLEAGUE = "colleague", "It comes from a colleague.", _ADDRESS
    FORWARDED = "forwarded", "A colleague forwarded it, so the reply goes to the person who first wrote.", _ADDRESS
    ONLY_COPIED = "only_copied", "It is addressed to someone else, and we are only copied.", _ADDRESS
    MANY_COPIES = "many_copies", "It has more recipients than a reply to all can reach."
    DEALT_WITH = "dealt_with", "Someone has dealt with it in the mailbox.", _OUTSIDE
    OTHER_MAILBOX = "other_mailbox", "It also went to another of our mailboxes, which would hold it."
    KEPT_OPEN = "kept_open", "A reviewer has replied, and kept it open.", _OUTSIDE
    REOPENED = "reopened", "A reviewer reopened it.", _OUTSIDE
    HELD_BEFORE = "held_before", "It was held before, so a person decides.", Trait.ONLY_DOUBT | _OUTSIDE
    BOUNCED = "bounced", "Our reply bounced.", _OUTSIDE | _ADDRESS
    COPY_REFUSED = "copy_refused", "The customer has the reply, but someone in Cc does not.", _OUTSIDE
    OLD_MAIL = "old_mail", "It is older than our first start, so it may have been answered."
    RESTORED = (
        "restored",
        "A backup was restored, so it may have been answered already. Look in the Sent folder.",
        _OUTSIDE,
    )
    REPLY_CAP = "reply_cap", "A cap on automatic replies was reached.", _OUTSIDE | Trait.AFTER_DRAFT
    ARTICLE_CHANGED = (
        "article_changed",
        "An article was changed or removed after the draft was made from it.",
        _ANEW | Trait.AFTER_DRAFT,
    )
    NO_SUCH_ARTICLE = "no_such_article", "The article that a reviewer chose was not found.", _ANEW | Trait.TROUBLE
    MAILBOX_GONE = "mailbox_gone", "Its mailbox is no longer in the settings, so no reply can be sent.", _OUTSIDE
    REVIEW_MODE = "review_mode", "In review mode a person sees every reply.", _ANEW
    NOT_EARNED = "not_earned", "This kind of reply has not earned the right to go out unseen.", _ANEW
    SPOT_CHECK = (
        "spot_check",
        "It is a spot check: this reply could have gone out unseen, and was picked at random.",
        Trait.ONLY_DOUBT | _OUTSIDE,
    )
    SHADOW_MODE = "shadow_mode", "In shadow mode nothing is sent.", _ANEW
    MODEL_UNAVAILABLE = "model_unavailable", "The model could not be reached.", _DOWN | Trait.TROUBLE
    MODEL_NONSENSE = "model_nonsense", "The model's answer was unusable.", _ANEW | Trait.TROUBLE | Trait.ABOUT_DRAFT
    DOCS_UNAVAILABLE = (
        "docs_unavailable",
        "The help articles could not be read.",
        _DOWN | Trait.TROUBLE | _UNFAIR,
    )
    TRACKER_UNAVAILABLE = "tracker_unavailable", "The bug could not be filed.", _DOWN
    CUSTOMERS_UNAVAILABLE = "customers_unavailable", "The customer could not be looked up.", _DOWN | Trait.TROUBLE
    SEND_FAILED = "send_failed", "The reply was not sent.", _OUTSIDE | Trait.AFTER_DRAFT
    SEND_UNCONFIRMED = "send_unconfirmed", "A reply may or may not have gone out.", _OUTSIDE
    ERROR = "error", "Processing failed.", _ANEW | Trait.TROUBLE


_TRAITS: dict[str, Trait] = {hold: hold.traits for hold in Hold}


def having(trait: Trait, holds: Mapping[str, str]) -> dict[str, str]:
    return {name: detail for name, detail in holds.items() if trait & _TRAITS.get(name, _NONE)}


def for_new_pass(holds: Mapping[str, str]) -> dict[str, str]:
    """Without those that the pass will look into again. One stands in for them, so the mail stays held."""
    anew = having(Trait.FOUND_ANEW, holds)
    return {name: why for name, why in holds.items() if name not in anew} | (
        {Hold.HELD_BEFORE.value: ""} if anew else {}
    )


def explain(name: str, detail: str) -> str:
    """A hold in plain words. Names are stored as text, so one that this version lacks still shows."""
    meaning = next((hold.meaning for hold in Hold if hold == name), "")
    return f"{meaning} {detail}".strip() or name
