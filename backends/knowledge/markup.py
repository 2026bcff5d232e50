"""Reads HTML, and Markdown by way of HTML."""

import html
import re
from functools import cache

import lxml.html
from lxml.etree import ParserError, _Element
from lxml.html.defs import tags as known_tags
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from backends.knowledge.blocks import RELATIVE, Block, Document, tidy

_HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": 6, "dt": 6}
_PARAGRAPHS = re.compile("p|div|section|article|main|header|blockquote|pre|ul|ol|dl|dd|table|details|figure|aside")
_NOT_CONTENT = re.compile("head|script|style|nav|footer|noscript|template|svg|iframe|select|textarea")
_NOT_CONTENT_ROLES = ("navigation", "banner", "contentinfo", "search", "dialog")
_NOT_CONTENT_CLASS = re.compile(r"(?:^|\s)(?:breadcrumbs?|sidebar|headerlink|toc|cookie-(?:banner|notice))(?:\s|$)")
_TAG = re.compile(r"</?([A-Za-z][\w-]*)(?:\s[^<>]*)?/?>")
# A drive or a folder, with single backslashes. Whoever doubles them knows Markdown, and is left to its rules.
_IN_A_PATH = re.compile(r"(?:(?<!\w)[A-Za-z]:|%\w+%|(?<!\\)\\[^\W_][^\\\s]*(?: [^\\\s]+){0,3}|\\<[^<>\\]+>)$")
_SHARE = re.compile(r"(?<![\w:%\\])\\\\[\w.-]+\\\w")


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"breaks": True}).enable("table")
    markdown.inline.ruler.before("escape", "windows_path", _windows_path)
    return markdown


def _windows_path(state: StateInline, silent: bool) -> bool:
    """Keeps a path's backslashes, which Markdown drops before any punctuation."""
    text, at = state.src, state.pos
    if text[at] != "\\":
        return False
    if _SHARE.match(text, at):
        length = 2
    elif text[at + 1 : at + 2] not in ("\\", "_") and _IN_A_PATH.search(text, max(at - 80, 0), at):
        length = 1
    else:
        return False
    if not silent:
        state.pending += "\\" * length
    state.pos += length
    return True


def read_markdown(text: str) -> Document:
    # "<your name>" is a placeholder to keep, not a tag to drop.
    page = _TAG.sub(
        lambda tag: tag[0] if tag[1].lower() in known_tags else html.escape(tag[0]), _markdown().render(text)
    )
    return read_html(f"<body>{page}</body>", whole_page=False)


def read_html(text: str, whole_page: bool = True) -> Document:
    try:
        root = lxml.html.document_fromstring(text.encode(errors="replace"), lxml.html.HTMLParser(encoding="utf-8"))
    except ParserError:
        return Document()
    content = root
    if whole_page:
        for path in (".//article", ".//main", ".//*[@role='main']"):
            if len(found := root.findall(path)) == 1:
                content = found[0]
                break
        else:
            for banner in root.findall("body/header"):
                if banner.find(".//h1") is None:
                    banner.set("hidden", "")
    walk = _Walk()
    walk.visit(content)
    walk.flush()
    links = [link.get("href") for link in root.iter("link") if link.get("rel", "").lower() == "canonical"]
    links += [meta.get("content") for meta in root.iter("meta") if "og:url" in (meta.get("property"), meta.get("name"))]
    url = next((link.strip() for link in links if link and link.strip().startswith("http")), "")
    # A page's <title> usually carries the site's name too, so its own top heading is better.
    titles = [block.text for block in walk.blocks if block.level == 1] or [root.findtext("head/title") or ""]
    return Document(walk.blocks, " ".join(titles[0].split()) if whole_page else "", url)


def _is_content(element: _Element) -> bool:
    return not (
        not isinstance(element.tag, str)  # a comment
        or _NOT_CONTENT.fullmatch(element.tag)
        or element.get("hidden") is not None
        or element.get("role") in _NOT_CONTENT_ROLES
        or "display:none" in element.get("style", "").replace(" ", "")
        or (element.tag not in ("html", "body") and _NOT_CONTENT_CLASS.search(element.get("class", "")))
    )


def _marker(items: _Element, number: int) -> str:
    if items.tag != "ol":
        return "- "
    # Plain text has no indentation to tell the steps within a step from the others.
    within = next(items.iterancestors("ol"), None) is not None and 1 <= number <= 26
    return f"{chr(ord('a') + number - 1)}) " if within else f"{number}. "


def _target(anchor: _Element) -> str:
    """What follows a link's words, unless they spell it out already."""
    link = anchor.get("href", "").strip()
    words = lxml.html.tostring(anchor, method="text", encoding="unicode", with_tail=False).strip()
    bare = re.sub(r"^(?:https?://(?:www\.)?|mailto:)|/$", "", link)
    if not words or bare in words:
        return ""
    if link.startswith(("http://", "https://")):
        return f" ({link})"
    if link.startswith("mailto:"):
        return f" ({bare.partition('?')[0]})"
    # A link to another source file says nothing of where the site shows it.
    on_the_site = re.fullmatch(r"[^\s:#]+(?:#\S*)?", link) and not re.search(r"\.mdx?(?:#|$)", link)
    return f" ({RELATIVE}{link}{RELATIVE})" if on_the_site else ""


class _Walk:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._pieces: list[str] = []
        self._marker = ""  # waits for the item's first words, which may be inside a paragraph

    def flush(self, level: int = 0, verbatim: bool = False) -> None:
        if text := tidy("".join(self._pieces), unwrap=not verbatim):
            self.blocks.append(Block(text.replace("\n", " ") if level else text, level))
        self._pieces = []

    def visit(self, element: _Element, verbatim: bool = False, in_row: bool = False) -> None:
        tag = element.tag
        breaks = not in_row and (tag in _HEADINGS or tag in ("li", "tr") or _PARAGRAPHS.fullmatch(tag))
        verbatim = verbatim or tag == "pre"
        # A table that holds headings or lists is a page's layout, not rows of data.
        in_row = in_row or (tag == "tr" and not any(True for _ in element.iter("table", "ol", "ul", *_HEADINGS)))
        if breaks:
            self.flush()
        if tag == "br":
            self._pieces.append("\n")
        elif tag in ("td", "th") and element.getprevious() is not None:
            self._pieces.append(" | ")
        elif in_row and _PARAGRAPHS.fullmatch(tag):
            self._pieces.append(" ")
        self._add(element.text, verbatim)
        start = element.get("start", "1")
        number = int(start) if start.isdecimal() else 1
        for child in element:
            if _is_content(child):
                if child.tag == "li":
                    self.flush()
                    number = int(value) if (value := child.get("value", "")).isdecimal() else number
                    # An item that opens with a list of its own still shows its number.
                    self._marker, number = self._marker + _marker(element, number), number + 1
                self.visit(child, verbatim, in_row)
            self._add(child.tail, verbatim)
        if tag == "a":
            self._pieces.append(_target(element))
        if breaks:
            self.flush(_HEADINGS.get(tag, 0), verbatim)
        if tag == "li":
            self._marker = ""

    def _add(self, text: str | None, verbatim: bool) -> None:
        if text:
            if text.strip():
                text, self._marker = self._marker + text, ""
            self._pieces.append(text if verbatim else re.sub(r"\s+", " ", text))
