"""Sentences and words, cut the same way in drafts and in scraped articles."""

import re
from functools import lru_cache

from basics.sentences import sentences
from basics.stems import stem

LINK = re.compile(
    r"(?:\b(?:https?|ftp)://|\bwww\.)[^\s<>\"\])]+"
    r"|(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,6}(?:(?:com|org|net|io|co|app|dev|ai|info|me|ly|uk|de|fr|eu|example|test)"
    r"(?![\w@-])(?!\.\w)(?:/[^\s<>\"\])]*)?|[a-z]{2,12}/[^\s<>\"\])]+)"
)
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}")

# A line that goes on in lower case was wrapped. Steps may also be numbered within a line.
_NEW_ITEM = re.compile(r"\n(?![ \t]{0,12}[a-z])|(?<=[:,;]) (?=\(?\d{1,2}[.)] [A-Za-z])")
_MARKER = re.compile(r"[\s#>•–-]*(?:\*\s+)?(?:\**step \d{1,2}\b[ *]{0,3}[:.)|-]?\**|\(?\d{1,2}[.)](?!\d))?\s*", re.I)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_GLUED = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SMALL = listed(
    """a about above additionally after afterwards again all already also always am an and another any anything are as
    at available be because been before being below both but by can cannot could currently did directly do does doing
    done down during each easily either else etc even ever every finally first following for from further get got had
    has have having he her here him his how however i if in instead into is it its itself just kindly last let like
    ll m make may me might more most much must my need needed needs next no nor not note now of off on once one ones
    only onto or other our out over own please possible re really right s second she should simply since so some
    still such sure t than that the their them then there these they thing third this those though through thus to too
    unfortunately until up upon us ve very via want was way we well were what when whenever where whether which while
    who whose will wish with within without would yes yet you your yours yourself d able order mind keep follow steps
    step good news afraid sorry under although otherwise many meantime meanwhile later"""
)
# Ways to say the same move through a product, which paraphrases swap freely.
_SAME = {
    word: group.split()[0]
    for group in (
        "click tap press select choose pick hit go open navigate head visit find locate look access chosen found",
        "enter type input fill",
        "delete remove erase",
        "change edit update modify adjust alter",
        "show display appear see shown view",
        "send sent",
        "keep kept stay remain retain",
        "buy purchase bought",
        "admin administrator",
        "email mail",
        "allow permit",
        "use used using",
        "fix resolve solve",
        "problem issue",
        "stop halt",
    )
    for word in group.split()
}


def parts_of(text: str) -> list[str]:
    """Sentences and list items as exact substrings of the text, without the bullets and numbers of lists."""
    found = []
    for piece in (sentence for item in _NEW_ITEM.split(text) for sentence in sentences(item)):
        marker = _MARKER.match(piece)
        piece = piece[marker.end() if marker else 0 :].rstrip()
        if _WORD.search(piece):
            found.append(piece)
    return found


def plain(text: str) -> str:
    """One spelling for quotes, arrows, spaces and negations."""
    text = text.replace("’", "'").replace("**", "").replace("`", "")
    text = re.sub(r"\b([Cc])an(?:'t|not)\b", r"\1an not", text).replace("won't", "will not").replace("n't", " not")
    return " ".join(re.sub(r"->|[→›»]", ">", text).split())


def without_links(text: str) -> str:
    return LINK.sub(" ", ADDRESS.sub(" ", text))


def tokens(text: str) -> list[str]:
    return _WORD.findall(_GLUED.sub(" ", plain(text)).lower())


def squash(text: str) -> str:
    """Letters and digits alone, so that a copy matches whatever became of spaces and punctuation."""
    return "".join(tokens(text))


_SAME_STEM = {stem(word): stem(first) for word, first in _SAME.items()}


@lru_cache(maxsize=2048)  # every rule reads the same few sentences
def content(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, in order."""
    stems = (stem(word) for word in tokens(without_links(text)) if word not in _SMALL)
    return tuple(_SAME_STEM.get(word, word) for word in stems)
