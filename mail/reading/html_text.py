"""HTML to text, with `>` before quoted lines. One pass and no tree, so nesting costs nothing and loses nothing."""

import re
from dataclasses import dataclass, field
from functools import partial
from html import unescape
from urllib.parse import unquote_to_bytes

from mail.reading.attachments import LOGO, Attachment
from mail.reading.fields import decode_base64
from mail.reading.mime import PastLimit

MAX_TAGS = 500_000

_TOKEN = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(/?)([a-zA-Z][^\s/<>]*+)((?:=\s*+\"[^\"<]*+\"|=\s*+'[^'<]*+'|[^<>])*+)>"
    r"|<[!?][^<>]*+>",
    re.DOTALL,
)
_UNSHOWN = {name: re.compile(rf"</{name}\s*+>|<body\b", re.IGNORECASE) for name in ("style", "script", "title", "xml")}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "table", "ul", "ol"}
_BLOCKS = _PARAGRAPHS | {"div", "tr", "li", "dt", "dd", "hr", "section", "article", "header", "footer", "address"}
_VOID = {"br", "hr", "img", "meta", "link", "input", "wbr", "col", "area", "base"}
# Their end tags may be left out, so counting them could hide the rest of the mail.
_UNCLOSED = {"p", "li", "td", "th", "tr", "dt", "dd", "body", "html", "head"}
_HIDDEN = re.compile(r"(?<![\w-])display\s{0,9}:\s{0,9}none", re.IGNORECASE)
_QUOTING = re.compile(
    r"yahoo_quoted|protonmail_quote|zmail_extra|messageReplySection|name=[\"']?quote[\"'\s]", re.IGNORECASE
)
_HREF = re.compile(r"\bhref\s{0,9}=\s{0,9}[\"']?(https?://[^\s\"'<>]{1,1500})(?![^\s\"'<>])", re.IGNORECASE)
_PASTED = re.compile(r"\bsrc\s{0,9}=\s{0,9}[\"']?data:image/([a-z]{1,10})[^\"'>]*+", re.IGNORECASE)
_LINK_WORDS = 200  # characters
_HUGE_REFERENCE = re.compile(r"&#\d{9,}+;?")


@dataclass
class Html:
    text: str = ""
    links: list[tuple[str, str]] = field(default_factory=list)  # the words, and the address behind them
    pictures: list[Attachment] = field(default_factory=list)  # those pasted in as `data:`, outside quotations


def html_to_text(html: str) -> str:
    return read_html(html).text


def read_html(html: str) -> Html:
    page, position = _Page(), 0
    unclosed: set[str] = set()
    for _ in range(MAX_TAGS):
        if not (token := _TOKEN.search(html, position)):
            page.write(html[position:])
            page.end_line()
            return Html("\n".join(page.lines), page.links, page.pictures)
        page.write(html[position : token.start()])
        position = token.end()
        if not (name := (token[2] or "").lower()):
            continue
        if "@" in name or name.startswith(("http:", "https:")):  # an address that the client did not escape
            page.write(token[0])
        elif token[1]:
            page.close(name)
        elif name in _UNSHOWN and name not in unclosed and not token[3].endswith("/"):
            if end := _UNSHOWN[name].search(html, position):
                position = end.start()
            else:
                unclosed.add(name)
        else:
            page.open(name, token[3][:2000])
            if name == "img":
                page.picture(token[3])
    raise PastLimit(f"Its HTML has more than {MAX_TAGS:,} tags.")


class _Page:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.pieces: list[str] = []
        self.depths: dict[str, int] = {}
        self.quotes: list[tuple[str, int]] = []
        self.hidden: tuple[str, int] | None = None
        self.link, self.link_words = "", ""
        self.links: list[tuple[str, str]] = []
        self.pictures: list[Attachment] = []

    def write(self, text: str) -> None:
        if not text or self.hidden:
            return
        text = unescape(_HUGE_REFERENCE.sub("", text))
        if self.link and self.link.partition("//")[2][:12] in text:
            self.link = ""  # the reader sees the address already
        if self.link:
            self.link_words = (self.link_words + text)[:_LINK_WORDS]
        first, *others = text.split("\n") if self.depths.get("pre") else [text]
        self.pieces.append(first)
        for line in others:
            self.end_line(always=True)
            self.pieces.append(line)

    def end_line(self, *, always: bool = False) -> None:
        line = "".join(self.pieces)
        line = line.rstrip() if self.depths.get("pre") else " ".join(line.split())
        self.pieces = []
        if line or always:
            self.lines.append(f"> {line}" if self.quotes else line)

    def open(self, name: str, attributes: str) -> None:
        if name in _BLOCKS or name == "br":
            self.end_line(always=name == "br")
        if name in _VOID:
            return
        depth = self.depths[name] = self.depths.get(name, 0) + 1
        if (name == "blockquote" and not _only_indents(attributes)) or (name == "div" and _QUOTING.search(attributes)):
            self.quotes.append((name, depth))
        if not self.hidden and name not in _UNCLOSED and _HIDDEN.search(attributes):
            self.hidden = (name, depth)
        if name == "a":
            self.link = found[1] if (found := _HREF.search(attributes)) else ""
            self.link_words = ""
        self.write({"li": "- ", "td": " ", "th": " "}.get(name, ""))

    def picture(self, attributes: str) -> None:
        if self.quotes or self.hidden or not (pasted := _PASTED.search(attributes)):
            return
        described = attributes[: pasted.start()][:500] + attributes[pasted.end() :][:500]
        name = "logo" if LOGO.search(described) else "pasted"
        kind = pasted[1].lower()
        size, load = len(pasted[0]) * 3 // 4, partial(_pasted_data, pasted[0])
        self.pictures.append(Attachment(f"{name}.{kind}", f"image/{kind}", size, embedded=True, load=load))

    def close(self, name: str) -> None:
        if name == "a" and (link := self.link) and self.pieces:
            self.link = ""
            self.write(f" <{link}>")
            if not self.quotes and not self.hidden:
                self.links.append((" ".join(self.link_words.split()), unescape(link)))
        if name in _BLOCKS or name == "br":
            self.end_line()
        if depth := self.depths.get(name, 0):
            self.depths[name] -= 1
            if self.quotes and self.quotes[-1] == (name, depth):
                self.quotes.pop()
            if self.hidden == (name, depth):
                self.hidden = None
        if name in _PARAGRAPHS and self.lines and self.lines[-1].strip("> "):
            self.end_line(always=True)


def _pasted_data(address: str) -> bytes:
    options, _, data = unescape(address).partition(",")
    return decode_base64(unquote_to_bytes(data)) if options.lower().endswith("base64") else unquote_to_bytes(data)


def _only_indents(attributes: str) -> bool:
    """Gmail's indent button makes a blockquote with no rule beside it."""
    return "cite" not in attributes and "quote" not in attributes and "border:none" in attributes.replace(" ", "")
