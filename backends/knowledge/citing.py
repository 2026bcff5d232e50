"""The names by which an article is known, so that an old link or a renamed file still leads to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from urllib.parse import unquote, urlsplit

from cases.storage.lessons import Citation

LINK = re.compile(r"(?:https?://|www\.)[^\s<>\"\])]{3,2000}", re.IGNORECASE)
_NUMBER = re.compile(r"[a-z]*\d{5,}(?![^-_])")  # as in Zendesk and Intercom, where it is the same in every language
_ENDING = re.compile(r"(?:/index)?(?:\.(?:html?|mdx?|rst|txt|pdf|php|aspx))?/*$")


def link_names(url: str) -> Citation:
    """Without what changes between copies of a link: its language, fragment, tracking and letter case."""
    try:
        parts = urlsplit(unquote(url if "://" in url else f"//{url}").lower().rstrip(".,;:!?'*_"))
        domain = ".".join((parts.hostname or "").split(".")[-2:])
    except ValueError:
        return []
    steps = _ENDING.sub("", parts.path).split("/")[1:]
    numbers = [found[0] for part in [*re.split("[&=]", parts.query), *steps[-2:]] if (found := _NUMBER.match(part))]
    names = [f"{domain} #{number}" for number in numbers]
    names += [f"{domain} /{'/'.join(steps[-count:])}" for count in (2, 1) if len(steps) >= count]
    # A help centre may have moved to another domain, but one word, such as /billing, could be anybody's page.
    slug = _slug(_NUMBER.sub("", steps[-1], count=1)) if steps else ""
    return names + ([slug] if "-" in slug else [])


def article_names(path: str, title: str, url: str) -> Citation:
    stem = path.rpartition("/")[2].rpartition(".")[0]
    return list(
        dict.fromkeys([f"file {path}", *(link_names(url) if url else []), *filter(None, map(_slug, (stem, title)))])
    )


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


class Catalogue:
    def __init__(self, articles: Sequence[Citation]) -> None:
        """A name that several articles share leads to none."""
        self.citations, uses = articles, Counter(chain(*articles))
        self._places = {name: place for place, names in enumerate(articles) for name in names if uses[name] == 1}

    def place(self, citation: Citation) -> int | None:
        return next((self._places[name] for name in citation if name in self._places), None)
