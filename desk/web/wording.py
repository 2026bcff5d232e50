"""Fits text that was stored, or written for a terminal, to someone who has only the page."""

import re
from datetime import UTC, datetime

from desk.web.current import desk

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+")
_COMMAND = re.compile(r"`triage [a-z]|: triage [a-z]")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?) UTC")


def without_commands(text: str) -> str:
    return " ".join(sentence for sentence in _BETWEEN_SENTENCES.split(text) if not _COMMAND.search(sentence))


def with_moments(text: str) -> list[str | datetime]:
    """In pieces, so that a time in it can be shown like any other."""
    return [_moment(piece) if place % 2 else piece for place, piece in enumerate(_MOMENT.split(text))]


def in_our_zone(moment: datetime) -> str:
    """For a browser without scripts. With them, it shows the reviewer's own."""
    return f"{moment.astimezone(desk().settings.zone):%Y-%m-%d %H:%M %Z}"


def _moment(text: str) -> str | datetime:
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=UTC)
    except ValueError:
        return f"{text} UTC"
    return moment if 1970 < moment.year < 9999 else f"{text} UTC"  # a zone's offset could take it off the calendar
