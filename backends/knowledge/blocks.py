"""What every format is read into: headings and paragraphs."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field

ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s")
ROW = re.compile(r" \| [^|:.]{1,60}: ")  # in a table's row, as it is written out
RELATIVE = "\ufdd0"  # no text has this character; it encloses a link until the article's own address is known
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]+")  # Chinese and Japanese
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Unreadable(Exception):
    """The text says why, to the person who keeps the articles."""


@dataclass(frozen=True)
class Block:
    text: str
    level: int = 0  # of a heading; 0 for anything else
    anchor: str = ""  # a heading's id on the published page
    is_row: bool = False  # of a table


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    url: str = ""
    language: str = ""  # as the page or its site declares it, in lower case, such as "de" or "pt-br"
    original: str = ""  # of a translation: the file that it translates
    about: str = ""  # its description and keywords: they are searched, and never quoted


def _plain(text: str) -> str:
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text)


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def tidy_code(text: str) -> str:
    """No empty lines. Indentation stays, since YAML and Python mean something else without it."""
    lines = (line.rstrip() for line in _plain(text).replace("\xa0", " ").splitlines())
    return textwrap.dedent("\n".join(filter(None, lines)))


def tidy(text: str, unwrap: bool = True) -> str:
    """Single spaces, no empty lines, and no line break where a sentence was only wrapped."""
    lines: list[str] = []
    previous = ""
    for raw in _plain(text).splitlines():
        line = re.sub(r"^[*•●▪◦] ", "- ", " ".join(raw.split()))
        if not (any(map(str.isalnum, line)) if unwrap else line):  # in code, a lone bracket counts
            continue
        full = 55 <= len(previous) <= 120 and previous[-1] not in ".!?。！？।؟۔" and not line.isupper()
        wrapped = (full or line[0].islower()) and not previous.endswith((":", "："))
        if unwrap and lines and wrapped and not ITEM.match(line) and not line.lower().startswith("source:"):
            lines.append(line if _UNSPACED.fullmatch(previous[-1] + line[0]) else " " + line)
        else:
            lines.append("\n" + line)
        previous = line
    return "".join(lines).strip()
