"""Turns a page as it was served into the file that is kept."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast
from urllib.parse import urljoin

import lxml.html
from lxml.etree import ParserError
from lxml.html import HtmlElement
from lxml.html import builder as tags

from backends.knowledge.markup import open_body
from backends.site.drawn import give_tags
from backends.site.fetching import AGENT, Answer
from backends.site.main_text import main_part, own_words
from backends.site.records import Lack
from backends.site.visible import HEADINGS, keep_visible, words_of
from basics.decoding import decode

_FEWEST_LETTERS, _A_NOTICE = 20, 300
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w-]+)", re.I)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ASKS_FOR_SCRIPTS = re.compile(r"(?:enable|requires?|need|turn on|without)\b.{0,30}javascript|^loading\b", re.I)
# The others may differ at every request, and would make an unchanged page look new.
_ATTRIBUTES = {"href", "src", "alt", "title", "aria-label", "class", "lang", "start", "value", "colspan", "rowspan"}


@dataclass
class Reading:
    links: list[str] = field(default_factory=list)
    lack: Lack | None = None
    title: str = ""
    words: str = ""
    html: bytes = b""


def read_page(url: str, answer: Answer) -> Reading:
    try:
        text = _NOT_XML.sub(" ", _decoded(answer)).encode(errors="replace")
        root = cast(HtmlElement, lxml.html.document_fromstring(text, lxml.html.HTMLParser(encoding="utf-8")))
    except ParserError:
        return Reading(lack=Lack.TEXT)
    open_body(root)
    base, orders = _joined(url, root.xpath("string(//base/@href)")), _orders(root, answer)
    for refresh in root.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
        if target := re.match(r"\s*\d\s*;\s*url\s*=\s*['\"]?([^'\"]+)", refresh.get("content", ""), re.I):
            return Reading([_joined(base, target[1])], Lack.MOVED)
    followed = root.xpath("//a[not(contains(@rel, 'nofollow'))]/@href | //link[@hreflang]/@href")
    links = [] if orders & {"nofollow", "none"} else [_joined(base, link) for link in dict.fromkeys(followed)]
    if orders & {"noindex", "none"}:
        return Reading(links, Lack.NOINDEX)
    if (body := root.find("body")) is None:
        return Reading(links, Lack.TEXT)
    has_scripts, has_login = bool(root.xpath("//script")), bool(body.xpath(".//input[@type='password']"))
    give_tags(body)
    keep_visible(body)
    in_all = len(words_of(body))
    words = own_words(part := main_part(body))
    if has_login and len(words) < _A_NOTICE and part.xpath("descendant-or-self::form | ancestor::form"):
        return Reading(links, Lack.LOGIN)
    is_shell = has_scripts and in_all < _A_NOTICE and not body.xpath(".//h1")
    if is_shell and (len(words) < _FEWEST_LETTERS or _ASKS_FOR_SCRIPTS.search(words)):
        return Reading(links, Lack.SCRIPTS)
    if len(re.findall(r"\w", words)) < _FEWEST_LETTERS:
        return Reading(links, Lack.TEXT)
    title = " ".join((part.xpath("string(.//h1)") or root.findtext("head/title") or "").split())
    return Reading(links, None, title, words_of(part), _as_file(root, part, title, url, base))


def _decoded(answer: Answer) -> str:
    """UTF-8 comes first, because servers often name another charset by default."""
    with suppress(UnicodeDecodeError):
        return answer.body.decode("utf-8-sig")
    declared = _CHARSET.search(f"{answer.headers.get('content-type', '')} {answer.body[:2048].decode('latin-1')}")
    if declared:
        with suppress(LookupError, ValueError):
            return answer.body.decode("cp1252" if declared[1].lower() == "iso-8859-1" else declared[1])
    return decode(answer.body)


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return ""


def _orders(root: HtmlElement, answer: Answer) -> set[str]:
    """What the page tells all robots, or ours."""
    given = [meta.get("content", "") for meta in root.iter("meta") if meta.get("name", "").lower() in ("robots", AGENT)]
    for header in answer.headers.get_list("x-robots-tag"):
        named = re.match(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", header.lower())
        given.append(header if not named else named[2] if named[1] == AGENT else "")
    return set(re.split(r"[\s,]+", re.sub(r":\s*", ":", " ".join(given).lower())))


def _as_file(root: HtmlElement, part: HtmlElement, title: str, url: str, base: str) -> bytes:
    # The page's own canonical link often names a host that the site was only built for.
    head = tags.HEAD(tags.META(charset="utf-8"), tags.TITLE(title), tags.LINK(rel="canonical", href=url))
    for other in root.xpath("//link[@hreflang][@href]"):
        head.append(tags.LINK(rel="alternate", hreflang=other.get("hreflang"), href=_joined(base, other.get("href"))))
    language = part.xpath("string(ancestor-or-self::*[@lang][1]/@lang)")
    for element in part.iter():
        kept = {n: v for n, v in element.items() if n in _ATTRIBUTES or (n == "id" and element.tag in HEADINGS)}
        if link := kept.get("href"):
            kept["href"] = _joined(base, link)
        if picture := kept.pop("src", "").partition("?")[0]:
            kept["src"] = "" if picture.startswith("data:") else _joined(base, picture)
        element.attrib.clear()
        element.attrib.update({name: _NOT_XML.sub(" ", value) for name, value in kept.items()})
        if element.tag in ("article", "main"):  # or the reader would look for the main text once more
            element.tag = "div"
    part.tag, part.tail = "main", None
    part.attrib.clear()
    page = tags.HTML(head, tags.BODY(part), {"lang": language} if language else {})
    return bytes(lxml.html.tostring(page, doctype="<!DOCTYPE html>", encoding="utf-8"))
