"""A reviewer calls a hold needless. The command and the page both come here."""

from collections.abc import Sequence
from dataclasses import dataclass

from cases.errors import Refused
from cases.events import Happened
from cases.holds import Hold, Trait, having
from cases.model import Case, now
from cases.storage.examples import text_key
from cases.storage.needless import NeedlessHold, NeedlessHolds
from cases.storage.store import CaseStore
from judgement.holds.finding import Sign, every_sign
from judgement.holds.rules import Message
from judgement.holds.words import holds_by_words
from judgement.needless import BY_SIGNS, PROTECTED, can_be_unlearned, passage_of
from judgement.said import what_was_said
from worker.setup.settings import Settings

_NEWEST_MAILS = 3


@dataclass(frozen=True)
class Unlearned:
    holds: list[str]
    kept: dict[str, str]  # the case's other holds that were asked for, each with the reason


def may_be_needless(case: Case) -> list[str]:
    """Going by their names and quotations, which takes no judging. `call_needless` may still refuse one."""
    from_text = [name for name in case.holds if name in (*BY_SIGNS, Hold.URGENT) or _is_doubt(case, name)]
    precise = [hold for hold in PROTECTED if hold in holds_by_words(case.holds.get(hold, "").strip('"'))]
    return [name for name in from_text if name not in (*precise, *called_needless(case))]


def called_needless(case: Case) -> list[str]:
    return list(dict.fromkeys(e.hold for e in case.newest_events if e.kind == Happened.NEEDLESS and e.hold))


def call_needless(store: CaseStore, settings: Settings, seen: Case, by: str, hold: str = "") -> Unlearned:
    """Without a name, each of its holds that can be unlearned. The case itself stays as it is."""
    hold = hold.strip().lower().replace("-", "_")
    if not seen.holds:
        raise Refused(f"Case {seen.id} has no hold.")
    if hold and hold not in seen.holds:
        raise Refused(f"Case {seen.id} has no hold named {hold}. Its holds are: {', '.join(seen.holds)}.")
    mails = seen.unanswered[-_NEWEST_MAILS:]
    said = [what_was_said(mail.subject, mail.text, settings.hold_phrases) for mail in reversed(mails)]
    # A mail with several requests is judged whole and in parts.
    messages = [Message(s.subject, s.text) for s in said] + [Message("", part.text) for part in seen.requests]
    signs = {message: every_sign(message.subject, message.text, settings.holds_off) for message in messages}
    found = [sign for each in signs.values() for sign in each]

    names: list[str] = []
    kept = {}
    for name in [hold] if hold else sorted(seen.holds, key=lambda name: name == Hold.URGENT):
        if reason := _why_it_stays(seen, name, found, [*names, *called_needless(seen)]):
            kept[name] = reason
        else:
            names.append(name)
    if not names:
        raise Refused("\n".join(f"The hold {name} cannot be unlearned. {reason}" for name, reason in kept.items()))

    def note(case: Case) -> None:
        for name in names:
            if name not in called_needless(case):
                case.log(Happened.NEEDLESS, name, by, hold=name)

    taught = [
        NeedlessHold(
            id=text_key(f"needless {name} {said[0].subject}", said[0].text),
            hold=name,
            at=now(),
            case_id=seen.id,
            senders=sorted({who.lower() for mail in mails for who in (mail.sender, mail.customer) if who}),
            passages=[passage_of(message, _behind(name, each)) for message, each in signs.items()],
        )
        for name in names
    ]
    store.update(seen.id, note)  # first, since it refuses a case that was erased meanwhile
    NeedlessHolds(store.redis).put(taught)
    return Unlearned(names, kept)


def _is_doubt(case: Case, name: str) -> bool:
    """The hold quotes the customer's words if they were a faint sign, and not if only the intent is unsure."""
    return name == Hold.UNSURE and '"' in case.holds[name]


def _behind(name: str, signs: Sequence[Sign]) -> list[Sign]:
    return [sign for sign in signs if (sign.faint if name == Hold.UNSURE else sign.hold == name)]


def _why_it_stays(case: Case, name: str, signs: Sequence[Sign], needless: Sequence[str]) -> str:
    """Empty if it can be unlearned."""
    correct = f"If the intent is wrong or unsure, set it: triage correct {case.id} --intent INTENT"
    if name == Hold.OWN_RULE:
        return "It is your own rule. Change hold_senders, hold_domains or hold_phrases in the settings."
    if name == Hold.URGENT:
        causes = [cause for cause in having(Trait.RAISES_URGENCY, case.holds) if cause not in needless]
        return f"It follows from {' and '.join(causes)}. Call that needless first." if causes else ""
    if name in BY_SIGNS or _is_doubt(case, name):
        behind = _behind(name, signs)
        if fixed := next((sign for sign in behind if not can_be_unlearned(sign)), None):
            return (
                f'A precise rule found "{fixed.words}", and those for money, security, legal and safety always hold. '
                "Answer or reject the case as usual."
            )
        return "" if behind else "The newest mail shows no sign of it, so there is nothing to learn from."
    if name in (Hold.BILLING, Hold.UNSURE, Hold.MAYBE_BUG, Hold.UNKNOWN_CUSTOMER) or (
        name == Hold.COMPLEX and not case.holds[name]
    ):
        return f"It follows from the intent. {correct}"
    if name in (Hold.NO_DOCS, Hold.WEAK_MATCH):
        return "It comes from the search, which learns from the reply that you send. Answer the case."
    return "It does not come from judging how sensitive or urgent the words are. Answer or reject the case as usual."
