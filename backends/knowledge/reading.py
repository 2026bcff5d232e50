"""Reads one file, whatever its format and encoding, into a title, a link and blocks."""

import re
from dataclasses import replace
from pathlib import Path

from backends.knowledge import front_matter
from backends.knowledge.blocks import RELATIVE, Block, Document, Unreadable, tidy
from backends.knowledge.dialects.page import Page, stated_url
from backends.knowledge.folder import printable
from backends.knowledge.front_matter import words
from backends.knowledge.generators.site import HTML, MARKDOWN, Site, normal
from backends.knowledge.markup import read_html
from backends.knowledge.plain import read_pdf, read_text
from basics.decoding import decode_text_file

_MAX_MEGABYTES = 50
_MAX_CHARACTERS = 2_000_000
_ABOUT = ("sidebar_label", "linktitle", "description", "summary", "keywords", "tags")
_RELATIVE_LINK = re.compile(rf" ?\({RELATIVE}(\S*?){RELATIVE}\)")
_SOURCE_LINE = re.compile(r"^source ?: ?(?:[^\n]{0,120}?[ (<])?(https?://[^\s<>]+)$", re.I | re.M)


def read(path: Path, site: Site | None = None) -> Document:
    """Raises `Unreadable` for anything wrong with this file, so that it cannot stop the others.

    A page that its site does not show, or that only lists other pages, has no blocks.
    """
    page = Page(site or Site(normal(path).parent), normal(path), {})
    try:
        if path.stat().st_size > _MAX_MEGABYTES << 20:
            raise Unreadable(f"The file is over {_MAX_MEGABYTES} MB. Split it.")
        data = path.read_bytes()
        document = read_pdf(data) if path.suffix.lower() == ".pdf" else _parse(data, page)
        if document is None:
            return Document()
        _take_source_line(document)
        document.url = page.url_of(page.file, page.fields, document.url)
        _complete_links(document, page)
        _take_language(document, page)
    except Unreadable:
        raise
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from error
    except RecursionError as error:
        raise Unreadable("It is nested too deeply. Look for files that include each other.") from error
    except Exception as error:  # parsers fail on damaged files in every possible way
        raise Unreadable(f"The file seems damaged ({type(error).__name__}: {str(error)[:100]!a}).") from error
    is_built = type(page.site) is not Site
    if (is_built or page.fields) and all(block.level for block in document.blocks) and len(document.blocks) < 2:
        return Document()
    if not document.blocks:
        raise Unreadable("The file has no text.")
    if sum(len(block.text) for block in document.blocks) > _MAX_CHARACTERS:
        raise Unreadable(f"The text is over {_MAX_CHARACTERS:,} characters. Split it.")
    _take_title(document, printable(path.parent.name if path.stem in ("index", "_index") else path.stem))
    return document


def _parse(data: bytes, page: Page) -> Document | None:
    text = decode_text_file(data, among=None).lstrip("\ufeff").rstrip("\x00\x1a")
    if len(re.findall("[\x00-\x08\ufffd]", text)) > max(3, len(text) / 20):
        raise Unreadable("The file does not hold text.")
    text = re.sub(r"\x1b\[[\d;]*m|\x00", "", text)  # colour codes come with output pasted from a terminal
    own, text = front_matter.split(re.sub(r"\r\n?", "\n", text))
    page.fields = page.site.fields_of(page.file, own)
    if not page.site.publishes(page.file, page.fields):
        return None
    document = _read_body(text, page)
    document.title = tidy(words(page.fields.get("title")).replace("`", "")) or document.title
    document.url = stated_url(page.fields) or document.url
    about = dict.fromkeys(tidy(words(page.fields.get(name))) for name in _ABOUT)
    if type(page.site) is not Site:  # its readers see the folders as categories
        about[" ".join(re.findall(r"[^\W\d_]+", str(page.site.within(page.file).parent)))] = None
    document.about = "\n".join(said for said in about if said and said != document.title)[:400]
    return document


def _read_body(text: str, page: Page) -> Document:
    """The parsers are slow to load, and a process that only searches needs none."""
    suffix = page.file.suffix.lower()
    if suffix == ".rst":
        from backends.knowledge.dialects.rst import rst_to_html

        return read_html(f"<body>{rst_to_html(text, page)}</body>", whole_page=False)
    if suffix not in (*MARKDOWN, *HTML):
        return read_text(text)
    from backends.knowledge.dialects.markdown import markdown_to_html, templated
    from backends.knowledge.dialects.masking import unmask

    if suffix in HTML:
        return read_html(unmask(templated(text, page)))
    return read_html(f"<body>{markdown_to_html(text, page)}</body>", whole_page=False)


def _take_language(document: Document, page: Page) -> None:
    of_site, original = page.site.translation(page.file)
    declared = words(page.fields.get("lang") or page.fields.get("locale")) or of_site or document.language
    document.language, document.original = declared.lower().replace("_", "-"), str(original or "")


def _take_source_line(document: Document) -> None:
    """The last one counts, since an earlier one may credit a picture or a quotation."""
    for place, block in reversed(list(enumerate(document.blocks))):
        if lines := list(_SOURCE_LINE.finditer(block.text)):
            link = lines[-1][1].rstrip(".,")
            document.url = document.url or (link if "(" in link else link.rstrip(")"))
            rest = tidy(_SOURCE_LINE.sub("", block.text))
            document.blocks[place : place + 1] = [replace(block, text=rest)] if rest else []
            return
    if document.blocks and re.fullmatch(r"Source: .{1,100}", document.blocks[-1].text):
        document.blocks.pop()  # a credit with no link is not an answer either


def _complete_links(document: Document, page: Page) -> None:
    """Without the article's own address, a relative link leads nowhere and is dropped."""

    def completed(link: re.Match[str]) -> str:
        try:
            return f" ({url})" if (url := page.absolute(link[1], document.url)) else ""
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
    looks_like_one = (
        not first.is_row and len(line) <= 100 and not line.endswith((".", ":", ",")) and bool(rest or others)
    )
    if line == document.title or (not document.title and (0 < first.level < 7 or (looks_like_one and not first.level))):
        document.title = line
        document.blocks = ([Block(rest)] if rest else []) + others or [Block(line)]
    document.title = (document.title or re.sub(r"[-_\s]+", " ", stem).strip())[:300]
