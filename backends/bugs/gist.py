"""What a bug report says, without the story around it, and the marks that tell neighbouring bugs apart."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from backends.knowledge.query import Query, parse_query
from basics.sentences import sentences

_READ_CHARACTERS = 6000
_GIST_CHARACTERS = 320
_NOT = r"(?:not|never|no longer|cannot|unable to|stopped|\w+n't|(?:ca|wo|do|does|did|is|are)nt)"


def _patterns(**sources: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(rf"\b(?:{source})\b", re.I) for name, source in sources.items()}


_SYMPTOMS = _patterns(
    crash=r"crash\w*|quits?|dies|shuts? (?:itself )?down|force.clos\w+|segfault|"
    r"(?:app|application|program|it) (?:\w+ )?(?:closes?|exits)|closes (?:itself|by itself|unexpectedly)",
    freeze=r"freez\w+|frozen?|hangs?|stuck|unresponsive|locks? up|not responding|never (?:finish|complet|end)\w*",
    slow=r"slow\w*|sluggish|lag(?:s|gy|ging)?|takes? (?:forever|ages)|delay\w*|"
    r"(?:takes?|taking|took) (?:\w+ ){1,3}(?:seconds|minutes)",
    repeated=r"twice|duplicat\w+|doubled?|(?:two|three|several|multiple) (?:copies|identical)|"
    r"(?<!tried )(?:two|three) times(?! today)",
    absent=r"blank|empty|missing|vanish\w*|disappear\w*|gone|lost|loses|(?:no|zero) (?:results|hits)|"
    rf"{_NOT} (?:\w+ )?(?:arriv|receiv|appear|show|display|sen[dt]|get|got|com(?:e|ing))\w*",
    wrong=r"wrong(?<!went wrong)|incorrect\w*|off by|shifted|miscalculat\w+|instead of",
    garbled=r"garbled|gibberish|mangled|corrupt\w*|question marks|(?:strange|weird) (?:characters|symbols)",
    refused=r"invalid|rejected|refused|declined|denied|forbidden|expired|not accepted",
    loop=r"loop\w*|over and over",
)
_ANYWHERE = re.compile("|".join(_SYMPTOMS[name].pattern for name in ("crash", "freeze", "slow", "repeated")), re.I)
# Within a group, one excludes the other. Encoders see them as nearly the same word.
_ALTERNATIVES = (
    _patterns(
        pdf="pdfs?", csv="csvs?", excel="xlsx?|excel", word="docx?", json="json", xml="xml", zip="zip(?! code)",
        png="pngs?", jpeg="jpe?gs?", svg="svgs?", gif="gifs?", heic="heic",
    ),
    _patterns(inward=r"import(?:s|ed|ing)?|upload\w*", outward=r"export\w*|download\w*"),
    _patterns(
        enter=r"(?:log|sign)(?:g?ing)?[ -]?in", leave=r"(?:log|sign)(?:g?ing|g?ed|s)?(?: me| us)?[ -]?out",
        join=r"sign(?:ing)?[ -]?up|regist(?:er|ering|ration)",
    ),
    _patterns(
        create=r"creat(?:e|ing)", change=r"edit(?:ing)?|renam(?:e|ing)", remove=r"delet(?:e|ing)|remov(?:e|ing)",
    ),
    _patterns(sound=r"mic(?:rophone)?|audio|sound|hear(?:ing)?|silent", picture=r"camera|webcam"),
    _patterns(
        android="android|samsung|galaxy", ios="ios|iphone|ipad", windows="windows 1[01]|on windows",
        mac="mac(?:os|book)?",
    ),
)  # fmt: skip
_USUAL_WORDS = _patterns(
    log_in="sign[ -]in", logging_in="signing in", email="e-mail|mail", emails="e-mails|mails", microphone="mic",
    camera="webcam", image="photo|picture|pic", images="photos|pictures|pics", cart="basket", app="application|program",
    dark_mode="(?:dark|night) theme|night mode",
)  # fmt: skip
_CODE = re.compile(
    r"\b0x[0-9a-fA-F]{4,16}\b|\b[A-Z][A-Za-z]{2,40}(?:Error|Exception)\b|\bERR(?:OR)?_[A-Z0-9_]{2,40}|\bE-?\d{2,6}\b|"
    r"(?i:\b(?:error|(?<!zip )(?<!promo )(?<!discount )code|status|http|returns?|fails with)\b(?: code)?[ :#(\"']{1,3})"
    r"(?P<named>[A-Z]{1,6}[-_]?\d{1,6}|\d{2,6})\b(?![.,:]\d)|"
    r"\b(?P<status>[45]\d\d)(?i: (?:error|internal|forbidden|not found|bad|unauthori|service|gateway|too many))"
)
_TROUBLE = re.compile(rf"\b(?:{_NOT}|no|nothing|none|error|fail\w*|broken|when(?:ever)?|but|only|still)\b", re.I)
_STORY = re.compile(
    r"(?:i|we)(?:'ve| have)? (?:already |also )?(?:reinstalled|restarted|rebooted|cleared|checked)\b[^,]*|"
    r"(?:i'm|i am|we're|we are) (?:on|using|running) [^,]{0,40}|sorry\b.*|"
    r".{0,30}\b(?:asap|look into|fix (?:it|this))\b.{0,20}",
    re.I,
)
_FILLER = re.compile(
    r"bugs?|report|problems?|issues?|errors?|help|urgent|asap|broken|work(?:s|ing)?|fix|does(?:nt|n)?|isnt?|"
    r"nothing|something|anything|everything|wrong|again|still|app|see|attached|attachment|screenshot|below|now"
)
_REFERS_BACK = re.compile(r"\b(?:it|this|they|them|then)\b", re.I)
_PERSONAL = re.compile(r"(?<!\S)\S{1,64}@\S+")


@dataclass(frozen=True)
class Gist:
    text: str
    body: str  # the text without the title, unless that is all there is
    topic: str  # the words that say where it happens
    symptoms: frozenset[str]
    codes: frozenset[str]
    alternatives: tuple[frozenset[str], ...]

    def excludes(self, other: "Gist") -> bool:
        """Whether the two name different error codes, file formats, platforms or actions."""
        pairs = zip((self.codes, *self.alternatives), (other.codes, *other.alternatives), strict=True)
        return any(ours and theirs and not ours & theirs for ours, theirs in pairs)


def symptoms(text: str) -> frozenset[str]:
    return _named(_SYMPTOMS, text)


def telling_words(text: str) -> list[str]:
    return [word for word in Query(text, "").keywords if not _FILLER.fullmatch(word)]


def gist(title: str, description: str) -> Gist:
    return _gist(title[:300], description[:_READ_CHARACTERS])


@lru_cache(maxsize=256)
def _gist(title: str, description: str) -> Gist:
    title = parse_query(" ".join(_plain(title).split())).whole.rstrip(".!?")
    title = f"{title}." if telling_words(title) else ""
    description = parse_query("\n" + _plain(description)).whole
    body = _key_sentences(description)
    text = f"{title} {body}".strip()
    codes = (found["named"] or found["status"] or found[0] for found in _CODE.finditer(f"{title} {description}"))
    return Gist(
        text,
        body or title,
        " ".join(telling_words(_ANYWHERE.sub(" ", text))),
        symptoms(text),
        frozenset(re.sub(r"^e(?=\d)", "", code.lower().replace("-", "")) for code in codes),
        tuple(_named(group, f"{title} {description}") for group in _ALTERNATIVES),
    )


def _plain(text: str) -> str:
    text = _PERSONAL.sub("", unicodedata.normalize("NFKC", text).replace("’", "'"))
    for usual, others in _USUAL_WORDS.items():
        text = others.sub(usual.replace("_", " "), text)
    return text


def _named(patterns: dict[str, re.Pattern[str]], text: str) -> frozenset[str]:
    return frozenset(name for name, pattern in patterns.items() if pattern.search(text))


def _key_sentences(text: str) -> str:
    """Those that tell of trouble, each with the one before it if it cannot stand alone."""
    said = [part for part in sentences(text) if not _STORY.fullmatch(part) or _has_marks(part)]
    places = {place for place, sentence in enumerate(said) if _has_marks(sentence) or _TROUBLE.search(sentence)}
    if places and len(said) > 2:
        places |= {place - 1 for place in places if place and _REFERS_BACK.search(said[place])}
        said = [said[place] for place in sorted(places)]
    return " ".join(said)[:_GIST_CHARACTERS]


def _has_marks(sentence: str) -> bool:
    return bool(symptoms(sentence) or _CODE.search(sentence))
