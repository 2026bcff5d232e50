"""A domain as mail servers want it."""

import idna


def ascii_domain(domain: str) -> str:
    try:
        return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()
    except idna.IDNAError:
        return domain  # the mail server refuses it, and the case is parked with that answer
