"""Reads HTML, into which Markdown and reStructuredText are turned too."""

import re

import lxml.html
from lxml.etree import ParserError, _Element

from backends.knowledge.blocks import ITEM, RELATIVE, Block, Document, tidy, tidy_code
from backends.knowledge.tables import rows_of

_PANEL = 7  # the level of a tab's or a folded part's label: below every heading around it, and above those inside it
_NUMBERED = {f"h{level}": level for level in range(1, 7)}
_HEADINGS = _NUMBERED | {"summary": _PANEL, "dt": 6}
_PARAGRAPHS = re.compile("p|div|section|article|main|header|blockquote|pre|ul|ol|dl|dd|table|details|figure|aside")
_NOT_CONTENT = re.compile(
    "head|script|style|nav|footer|noscript|template|iframe|select|textarea|video|audio|del|s|strike"
)
_NOT_CONTENT_ROLES = ("navigation", "banner", "contentinfo", "search", "dialog")
_NOT_CONTENT_CLASS = re.compile(
    r"(?:^|\s)(?:breadcrumbs?|sidebar|headerlink|hash-link|toc|cookie-(?:banner|notice))(?:\s|$)"
)
_STRUCK = re.compile(r"(?:^|\s)(?:strike(?:through)?|line-through|d-none|footnote-(?:ref|backref))(?:\s|$)")
_ICON_CHARACTERS = 40
_OF_THE_HEAD = {"title", "meta", "link", "base", "style", "script", "noscript", "template"}


def read_html(text: str, whole_page: bool = True) -> Document:
    try:
        root = lxml.html.document_fromstring(text.encode(errors="replace"), lxml.html.HTMLParser(encoding="utf-8"))
    except ParserError:
        return Document()
    open_body(root)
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
    for element in content.iter("div", "p"):  # docutils has no element for them
        element.tag = next(
            (name for name in ("details", "summary") if not whole_page and name in element.get("class", "").split()),
            element.tag,
        )
    walk = _Walk()
    walk.visit(content)
    walk.flush()
    while walk.blocks and not walk.blocks[-1].text:
        walk.blocks.pop()
    links = [link.get("href") for link in root.iter("link") if link.get("rel", "").lower() == "canonical"]
    links += [meta.get("content") for meta in root.iter("meta") if "og:url" in (meta.get("property"), meta.get("name"))]
    url = next((link.strip() for link in links if link and link.strip().startswith("http")), "")
    # A page's <title> usually carries the site's name too, so its own top heading is better.
    titles = [block.text for block in walk.blocks if block.level == 1] or [root.findtext("head/title") or ""]
    language = root.get("lang", "").strip().lower()
    return Document(walk.blocks, " ".join(titles[0].split()) if whole_page else "", url, language)


def open_body(root: _Element) -> None:
    """A page may omit `<body>`. The parser then takes `<main>` and other newer elements for part of the head."""
    if strays := [child for child in root.findall("head/*") if child.tag not in _OF_THE_HEAD]:
        if (body := root.find("body")) is None:
            root.append(body := lxml.html.Element("body"))
        for place, stray in enumerate(strays):
            body.insert(place, stray)


def _is_content(element: _Element) -> bool:
    return not (
        not isinstance(element.tag, str)  # a comment
        or _NOT_CONTENT.fullmatch(element.tag)
        or element.get("hidden") is not None
        or element.get("role") in _NOT_CONTENT_ROLES
        or re.search("display: *none|visibility: *hidden|line-through", element.get("style", ""), re.I)
        or _STRUCK.search(element.get("class", ""))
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
    if not words or not link or (bare in words and ("." in bare or ":" in link) and not bare.endswith(".md")):
        return ""
    if link.startswith(("http://", "https://")):
        return f" ({link})"
    if link.startswith("mailto:"):
        return f" ({bare.partition('?')[0]})"
    if link.startswith("tel:"):
        return "" if any(map(str.isdecimal, words)) else f" ({link[4:]})"
    on_the_site = re.fullmatch(r"(?:source:|pathname:)?[^\s:#]*(?:#\S+)?", link)
    return f" ({RELATIVE}{link}{RELATIVE})" if on_the_site else ""


def _anchor(heading: _Element) -> str:
    """Its id may be on a link in it or before it, or on the section that it opens."""
    holders = [heading, *heading.iter("a", "span", *_NUMBERED)]
    before = (
        [own for own in heading.itersiblings(preceding=True) if isinstance(own.tag, str)]
        if not heading.get("id")
        else []
    )
    if (parent := heading.getparent()) is not None and not any(
        "".join(map(str, own.itertext())).strip() for own in before
    ):
        holders += [parent] * (parent.tag == "section" or "section" in parent.get("class", "").split())
    holders += [own for own in before[:1] if own.tag == "a" and not own.text]
    return next(filter(None, (own.get("id") or own.get("name") for own in holders)), "")


def _icon(element: _Element, before: str, in_row: bool) -> str:
    """The words for a picture that stands in a cell or amid a sentence. A screenshot gets none."""
    said = element.get("alt") or element.get("aria-label") or element.get("title") or element.findtext("title") or ""
    if (
        in_row
        and not said
        and (mark := re.search(r"\b(?:fa|bi|icon)-(check|times|xmark|x)\b", element.get("class", "")))
    ):
        return "Yes" if mark[1] == "check" else "No"
    before, after = before.rpartition("\n")[2].strip(), (element.tail or "").partition("\n")[0].strip()
    is_amid = any(map(str.isalnum, after)) or (before[-1:] not in ".:!?" and said.count(" ") < 2)
    is_named = len(said) <= _ICON_CHARACTERS and not re.search(
        r"\.\w{3,4}$|^(?:image|img|alt text)$|screenshot", said, re.I
    )
    return said if is_named and (in_row or is_amid) else ""


class _Walk:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._pieces: list[str] = []
        self._marker = ""  # waits for the item's first words, which may be inside a paragraph
        self._lead = ""  # the last block, if it is a label such as "Note:" that the next words follow
        self._panels = 0

    def flush(self, level: int = 0, verbatim: bool = False, anchor: str = "") -> None:
        if text := (tidy_code if verbatim else tidy)("".join(self._pieces)):
            if self._lead and not (level or verbatim or ITEM.match(text)):
                text = f"{self.blocks.pop().text} {text}"
            self.blocks.append(Block(text.replace("\n", " ") if level else text, level, anchor))
            self._lead = ""
        self._pieces = []

    def visit(self, element: _Element, verbatim: bool = False, in_row: bool = False) -> None:
        tag = element.tag
        if tag in ("img", "svg") or (tag in ("i", "span") and not len(element) and not element.text):
            self._add(_icon(element, "".join(self._pieces[-8:]), in_row), verbatim)
        elif tag == "table" and not in_row and (rows := rows_of(element, _cell)):
            self.flush()
            self.blocks += [Block(text, is_row=True) for row in rows if (text := tidy(row, unwrap=False))]
            self._lead = ""
        elif not in_row and ("admonition-title" in element.get("class", "") or _is_label_in_a_step(element)):
            self.flush()
            if label := _cell(element):
                self._add(label if label.endswith((*":?!.",)) else f"{label}:", verbatim)
                self.flush()
                self._lead = label
        else:
            self._visit(element, verbatim or tag == "pre", in_row)

    def _visit(self, element: _Element, verbatim: bool, in_row: bool) -> None:
        tag = element.tag
        breaks = not in_row and (tag in _HEADINGS or tag in ("li", "tr") or _PARAGRAPHS.fullmatch(tag))
        is_panel = bool(breaks) and tag == "details" and next(element.iterancestors("li"), None) is None
        # A table that holds headings or lists is a page's layout, not rows of data.
        in_row = (
            in_row
            or tag == "summary"
            or (tag == "tr" and not any(True for _ in element.iter("table", "ol", "ul", *_HEADINGS)))
        )
        if breaks:
            self.flush()
        if is_panel and self.blocks and (heading := _heading_in(element.find("summary"))) is not None:
            self.blocks.append(Block("", _HEADINGS[heading.tag] + _PANEL * self._panels))  # it ends the section above
        if tag == "br":
            self._pieces.append("\n")
        elif tag in ("td", "th") and element.getprevious() is not None:
            self._pieces.append(" | ")
        elif in_row and (tag == "li" or _PARAGRAPHS.fullmatch(tag)):
            self._pieces.append(" ")
        self._add(element.text, verbatim)
        self._panels += is_panel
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
        if breaks and tag in _HEADINGS:
            depth = max(self._panels - (tag == "summary"), 0)
            self.flush(
                _HEADINGS[tag] + _PANEL * depth, verbatim, "" if tag == "h1" and not self.blocks else _anchor(element)
            )
        elif breaks:
            self.flush(0, verbatim)
        if is_panel:
            self.blocks += [Block("", _PANEL * self._panels)] * bool(self.blocks)  # what follows is not under its label
            self._panels, self._lead = self._panels - 1, ""
        if tag == "li":
            self._marker = ""

    def _add(self, text: str | None, verbatim: bool) -> None:
        if text:
            if text.strip():
                text, self._marker = self._marker + text, ""
            self._pieces.append(text if verbatim else re.sub(r"\s+", " ", text))


def _heading_in(summary: _Element | None) -> _Element | None:
    return None if summary is None else next(summary.iter(*_NUMBERED), None)


def _is_label_in_a_step(element: _Element) -> bool:
    """As a heading, it would part the step from the next."""
    return element.tag == "summary" and next(element.iterancestors("li"), None) is not None


def _cell(element: _Element) -> str:
    walk = _Walk()
    walk._add(element.text, verbatim=False)
    for child in element:
        if _is_content(child):
            walk.visit(child, in_row=True)
        walk._add(child.tail, verbatim=False)
    walk.flush(verbatim=True)
    return " ".join(" ".join(block.text for block in walk.blocks).split())
