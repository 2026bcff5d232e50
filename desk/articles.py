"""A reviewer's own search of the help articles and saved answers."""

from typing import TYPE_CHECKING

from basics.text import one_line
from cases.errors import SettingsError
from cases.model import Source

if TYPE_CHECKING:
    from backends.knowledge import KnowledgeBase

LONGEST_SEARCH = 500


def find_articles(docs: "KnowledgeBase", words: str) -> list[Source]:
    """The closest five, each with its best passage."""
    if not 0 < len(words := one_line(words)) <= LONGEST_SEARCH:
        raise SettingsError(f"Give the words to search for, in at most {LONGEST_SEARCH} characters.")
    return docs.search(words).sources
