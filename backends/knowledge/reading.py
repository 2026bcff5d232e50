"""Reads one file, whatever its format and encoding, into a title, a link and blocks."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urljoin

from backends.knowledge.blocks import RELATIVE, Block, Document, Unreadable, tidy
from backends.knowledge.folder import HTML, MARKDOWN, printable
from backends.knowledge.markup import read_html, read_markdown
from backends.knowledge.plain import read_pdf, read_text
from basics.decoding import decode_text_file

_MAX_MEGABYTES = 50
_MAX_CHARACTERS = 2_000_000
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(\s*[\w#-][^\n]*[:=].*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.S)
_FIELD = re.compile(r"^(\w+)[ \t]*[:=][ \t]*(.*)", re.M)
_URL_FIELDS = ("url", "canonical_url", "canonical", "permalink", "link", "source")
_RELATIVE_LINK = re.compile(rf" ?\({RELATIVE}(\S*?){RELATIVE}\)")
_SOURCE_LINE = re.compile(r"^source ?: ?(?:[^\n]{0,120}?[ (<])?(https?://[^\s<>]+)$", re.I | re.M)


def read(path: Path) -> Document:
    """Raises `Unreadable` for anything wrong with this file, so that it cannot stop the others."""
    try:
        if path.stat().st_size > _MAX_MEGABYTES << 20:
            raise Unreadable(f"The file is over {_MAX_MEGABYTES} MB. Split it.")
        document = _parse(path.read_bytes(), path.suffix.lower())
    except Unreadable:
        raise
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from error
    except Exception as error:  # parsers fail on damaged files in every possible way
        raise Unreadable(f"The file seems damaged ({type(error).__name__}: {str(error)[:100]!a}).") from error
    _take_source_line(document)
    _complete_links(document)
    if not document.blocks:
        raise Unreadable("The file has no text.")
    if sum(len(block.text) for block in document.blocks) > _MAX_CHARACTERS:
        raise Unreadable(f"The text is over {_MAX_CHARACTERS:,} characters. Split it.")
    _take_title(document, printable(path.stem))
    return document


def _parse(data: bytes, suffix: str) -> Document:
    if suffix == ".pdf":
        return read_pdf(data)
    text = decode_text_file(data, among=None).lstrip("\ufeff").rstrip("\x00\x1a")
    if len(re.findall("[\x00-\x08\ufffd]", text)) > max(3, len(text) / 20):
        raise Unreadable("The file does not hold text.")
    text = re.sub(r"\x1b\[[\d;]*m|\x00", "", text)  # colour codes come with output pasted from a terminal
    fields = {}
    if front := _FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip().strip("\"'") for name, value in _FIELD.findall(front[2])}
        text = text[front.end() :]
    document = read_html(text) if suffix in HTML else read_markdown(text) if suffix in MARKDOWN else read_text(text)
    document.title = tidy(fields.get("title", "")) or document.title
    links = (fields.get(name, "") for name in _URL_FIELDS)
    document.url = next((link.split()[0] for link in links if re.match("https?://", link)), document.url)
    return document


def _take_source_line(document: Document) -> None:
    """The last one counts, since an earlier one may credit a picture or a quotation."""
    for place, block in reversed(list(enumerate(document.blocks))):
        if lines := list(_SOURCE_LINE.finditer(block.text)):
            link = lines[-1][1].rstrip(".,")
            document.url = document.url or (link if "(" in link else link.rstrip(")"))
            rest = tidy(_SOURCE_LINE.sub("", block.text))
            document.blocks[place : place + 1] = [Block(rest, block.level)] if rest else []
            return
    if document.blocks and re.fullmatch(r"Source: .{1,100}", document.blocks[-1].text):
        document.blocks.pop()  # a credit with no link is not an answer either


def _complete_links(document: Document) -> None:
    """Without the article's own address, a relative link leads nowhere and is dropped."""

    def completed(link: re.Match[str]) -> str:
        try:
            return f" ({urljoin(document.url, link[1])})" if document.url else ""
        except ValueError:
            return ""

    document.title = _RELATIVE_LINK.sub("", document.title)
    document.blocks = [
        replace(block, text=_RELATIVE_LINK.sub("" if block.level else completed, block.text))
        for block in document.blocks
    ]


def _take_title(document: Document, stem: str) -> None:
    first, *others = document.blocks
    line, _, rest = first.text.partition("\n")
    looks_like_one = len(line) <= 100 and not line.endswith((".", ":", ",")) and bool(rest or others)
    if line == document.title or (not document.title and (first.level or looks_like_one)):
        document.title = line
        document.blocks = ([Block(rest)] if rest else []) + others or [Block(line)]
    document.title = (document.title or re.sub(r"[-_\s]+", " ", stem).strip())[:300]
