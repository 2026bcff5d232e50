"""What is remembered beside the copy."""

import hashlib
from enum import StrEnum

from pydantic import BaseModel

READING = 2  # raise it when pages are read differently, so that each is fetched anew


class Lack(StrEnum):
    """Why an address gave no article."""

    GONE = "not found"
    MOVED = "redirected"
    OUTSIDE = "redirected elsewhere"
    LOGIN = "refused or behind a login"
    ROBOTS = "barred by robots.txt"
    NOINDEX = "marked noindex"
    SCRIPTS = "empty without JavaScript"
    TEXT = "with no text of their own"
    SAME = "with the same text as many others"
    SIZE = "too large"
    UNREADABLE = "unreadable"
    FAILED = "with no answer"


class Page(BaseModel):
    lack: Lack | None = None
    links: list[str] | None = None  # kept only where the site is read by its links
    conditions: dict[str, str] = {}  # the headers with which to ask whether it has changed
    size: int = 0  # as served
    seen_at: float = 0
    title: str = ""
    words: str = ""  # a digest
    letters: int = 0
    file: str = ""
    content: str = ""  # a digest of the file


class Pages(BaseModel):
    reading: int = READING
    by_url: dict[str, Page] = {}


class State(BaseModel):
    """How the last try went."""

    tried_at: float = 0
    copied_at: float = 0
    articles: int = 0
    left_out: str = ""
    problem: str = ""
    has_shrunk: bool = False
    wait: float = 0  # seconds for which the site wants to be left alone


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
