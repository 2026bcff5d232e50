"""Who wrote a mail, and where its reply goes: through forms, groups and aliases."""

import re
from dataclasses import dataclass, replace
from email.message import Message

from basics.text import one_line
from cases.holds import Hold
from mail.reading.headers import addresses, read_headers

_MAX_COPIES = 50
_DESK = re.compile(r"(support|help|helpdesk|service|care|customer\w*)[-+_.@]")


def _untagged(address: str) -> str:
    local, _, domain = address.lower().rpartition("@")
    return f"{local.partition('+')[0]}@{domain}"


@dataclass(frozen=True)
class Ours:
    """What the settings say about our own side of the mail."""

    addresses: tuple[str, ...] = ()  # the support address and its aliases
    forms: tuple[str, ...] = ()  # senders that relay a customer's words, and name the customer in Reply-To
    mail_servers: tuple[str, ...] = ()  # whose Authentication-Results we believe
    colleagues: tuple[str, ...] = ()  # domains and addresses, besides the support address's own domain
    not_colleagues: tuple[str, ...] = ()  # domains and addresses that are customers after all
    other_mailboxes: tuple[str, ...] = ()  # the addresses and aliases of the daemon's other mailboxes
    automatic_notice: str = ""  # the line under our automatic replies

    def owns(self, address: str) -> bool:
        return any(own.lower() in (address, _untagged(address)) for own in self.addresses)

    def is_form(self, address: str) -> bool:
        return address in map(str.lower, self.forms)


def or_guessed(ours: Ours, raw: bytes) -> Ours:
    """For a dry run before any address is set: the recipient that is named like a help desk stands in for us."""
    if ours.addresses:
        return ours
    headers = read_headers(raw)
    recipients = (address for field in ("Delivered-To", "To", "Cc") for _, address in addresses(headers, field))
    return replace(ours, addresses=tuple(filter(_DESK.match, recipients)))


@dataclass(frozen=True)
class Parties:
    sender: str
    sender_name: str
    customer: str  # the person behind the mail: the sender, unless a form or our group relayed it
    reply_to: str
    to: list[str]
    cc: list[str]
    copies: list[str]  # the others whom a reply to all would reach
    holds: dict[str, str]


def through_our_group(headers: Message, ours: Ours) -> bool:
    """The support address is itself a group, so customers' mail carries list headers."""
    stamps = " ".join(
        str(value) for name in ("X-BeenThere", "List-Post", "Mailing-list") for value in headers.get_all(name, [])
    )
    lists = re.findall(r"[\w.+-]{1,64}@[\w.-]{1,200}\w", stamps[:2000].lower())
    if ours.addresses:
        return any(map(ours.owns, lists))
    # With no settings, as in `triage parse`: a Google Group that delivered to a mailbox of its own domain.
    domains = {address.rpartition("@")[2] for _, address in addresses(headers, "Delivered-To")}
    return "X-Google-Group-Id" in headers and any(address.rpartition("@")[2] in domains for address in lists)


def read_parties(headers: Message, ours: Ours) -> Parties:
    name, sender = next(iter(addresses(headers, "From")), ("", ""))
    named = [pair for pair in addresses(headers, "Reply-To") if not ours.owns(pair[1])]
    group_addresses = [address for _, address in addresses(headers, "X-BeenThere")]
    if through_our_group(headers, ours) and (ours.owns(sender) or sender in group_addresses):
        # The group put its own address in From, as it must for senders with a strict DMARC policy.
        originals = addresses(headers, "X-Original-From") + addresses(headers, "X-Original-Sender") + named
        name, sender = next(iter(originals), (name, sender))
    others = [pair for pair in named if pair[1] != sender]
    if len(others) < len(named):  # the sender is among them, and one address is all that we answer
        named = []
    reply_name, reply_to = next(iter(named), (name, "" if ours.owns(sender) else sender))
    relayed = bool(named) and ours.is_form(sender)
    holds = {}
    if not reply_to or (ours.is_form(sender) and not relayed):
        holds[Hold.NO_ADDRESS.value], reply_to = "", ""
    elif reply_to != sender and not relayed:
        holds[Hold.REPLY_TO_DIFFERS.value] = f"It would go to {reply_to}."
    if _failed_dmarc(headers, ours):
        holds[Hold.DMARC_FAILED.value] = ""
    to, cc = (list(dict.fromkeys(address for _, address in addresses(headers, field))) for field in ("To", "Cc"))
    everyone = [*(address for _, address in others), *to, *cc]
    copies = [a for a in dict.fromkeys(everyone) if a != reply_to and not ours.owns(a) and not ours.is_form(a)]
    return Parties(
        sender=sender,
        sender_name=reply_name if relayed else name,
        customer=reply_to if relayed else sender,
        reply_to=reply_to,
        to=to,
        cc=cc,
        copies=copies[:_MAX_COPIES],
        holds=holds,
    )


def _failed_dmarc(headers: Message, ours: Ours) -> bool:
    """Anyone can write this header, so only our own server's counts (RFC 8601, section 5): by default, the topmost."""
    reports = [
        re.sub(r"\([^()]*\)", " ", one_line(str(value))[:4000].lower())
        for value in headers.get_all("Authentication-Results", [])
    ]
    servers = [re.split(r"[\s;]", report.strip(), maxsplit=1)[0] for report in reports]
    trusted = [server.lower() for server in ours.mail_servers] or servers[:1]
    # Microsoft 365 leaves its own name out, and starts with the first result.
    trusted += [server for server in servers[:1] if "=" in server]
    believed = [report for report, server in zip(reports, servers, strict=True) if server in trusted]
    if through_our_group(headers, ours):  # the group signs the mail anew, and keeps its own verdict here
        believed += [one_line(str(headers.get("X-Original-Authentication-Results", ""))).lower()]
    return any(re.search(r"(^|;)\s*dmarc\s*=\s*fail\b", report) for report in believed)
