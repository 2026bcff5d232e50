"""The hold rules. All of them run, so a reviewer sees every reason, and no model can lift one."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cases.holds import Hold
from cases.model import Intent, Urgency
from judgement.holds.finding import Sign, find_signs

Holds = dict[str, str]


@dataclass(frozen=True)
class OwnRules:
    senders: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    off: tuple[str, ...] = ()  # the names of the holds that the team has switched off


@dataclass(frozen=True)
class Message:
    """What is judged: one mail, or several in a row."""

    subject: str
    text: str
    addresses: tuple[str, ...] = ()


def _folded(text: str) -> str:
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return " ".join(visible.casefold().replace("’", "'").split())


def _own_senders(message: Message, own: OwnRules) -> list[str]:
    untagged = {re.sub(r"\+[^@]*@", "@", address) for address in message.addresses}
    return [sender for sender in own.senders if sender.lower() in {*message.addresses, *untagged}]


def _own_domains(message: Message, own: OwnRules) -> list[str]:
    hosts = ["." + address.rpartition("@")[2] for address in message.addresses]
    return [domain for domain in own.domains if any(host.endswith(f".{domain.lower()}") for host in hosts)]


def _own_phrases(message: Message, own: OwnRules) -> list[str]:
    text = _folded(f"{message.subject} {message.text}") if own.phrases else ""
    # From a word's start, so that "audit" finds "auditor" but "sue" does not find "issue".
    return [phrase for phrase in own.phrases if re.search(r"(?<![a-z0-9])" + re.escape(_folded(phrase)), text)]


def _own_rules(message: Message, own: OwnRules) -> Holds:
    matched = _own_senders(message, own) + _own_domains(message, own) + _own_phrases(message, own)
    return {Hold.OWN_RULE.value: ", ".join(matched)} if matched else {}


LABEL_RULES: list[tuple[Hold, Callable[[Intent, Urgency], bool]]] = [
    (Hold.BILLING, lambda intent, urgency: intent == "billing"),
    (Hold.COMPLEX, lambda intent, urgency: intent == "complex"),
    (Hold.URGENT, lambda intent, urgency: urgency in ("high", "critical")),
]


def signs_in(message: Message, own: OwnRules) -> list[Sign]:
    return find_signs(message.subject, message.text, own.off)


def holds_for_signs(signs: Iterable[Sign], message: Message, own: OwnRules) -> Holds:
    """With the team's own rules. A faint sign is no hold."""
    return {sign.hold.value: _detail(sign) for sign in signs if not sign.faint} | _own_rules(message, own)


def _detail(sign: Sign) -> str:
    return sign.words if sign.hold is Hold.MODEL_UNAVAILABLE else f'"{sign.words}"'


def holds_for_text(message: Message, own: OwnRules) -> Holds:
    return holds_for_signs(signs_in(message, own), message, own)


def holds_for_labels(intent: Intent, urgency: Urgency) -> Holds:
    return {hold.value: "" for hold, applies in LABEL_RULES if applies(intent, urgency)}
