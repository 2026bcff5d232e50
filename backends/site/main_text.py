"""Finds the part of a page that is the article.

Trafilatura says which text that is. Its own output has no anchors and no tab names, so the page's markup is kept.
"""

import logging
import re
import warnings
from copy import deepcopy

from lxml.html import HtmlElement, tostring

from backends.site.visible import HEADINGS, words_of

with warnings.catch_warnings(action="ignore"):  # that its downloader, which is not used here, knows no SOCKS
    import trafilatura

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # it reports each page that has no text

_TELLING = 15  # characters; a shorter text may stand in a menu too
_MENU_LINKS, _MENU_SHARE = 3, 0.8
_AUTHORS_TEXT = re.compile(r"(?:^|\s)article[-_]*body(?:\s|$)", re.I)
# A side box with a heading, and the cards for the pages before and after, each with a label above its title.
_SHORT_MENUS = ".//aside[.//a][.//h2 or .//h3] | ./div[a][not(a[count(.//text()[normalize-space()]) < 2])]"


def main_part(body: HtmlElement) -> HtmlElement:
    titles, window_title = body.findall(".//h1"), " ".join(body.xpath("string(/html/head/title)").split())
    if (text := _authors_text(body)) is not None:
        if not any(words_of(title) in _names(window_title) for title in text.iter("h1")):
            titles = _title_above(text, window_title) or titles
        _give_title(text, titles, window_title)
        return text
    articles = body.xpath(".//article[.//h1][not(.//article//h1)]")
    if len(articles) == 1:  # the site has said it
        return articles[0]
    marked = body.xpath("(.//main | .//*[@role='main'])[not(.//main or .//*[@role='main'])]")
    part = marked[0] if len(marked) == 1 else body
    chosen = _chosen_in(part)
    if part is body and chosen:
        part = _around(chosen)
    holding = {holder for element in chosen for holder in (element, *element.iterancestors())}
    if part in marked:
        holding |= _authors_lists(part, holding)
    for block in list(part.iterdescendants("div", "ul", "aside", "header", "section")):
        if block not in holding and _is_menu(block):
            block.drop_tree()
    for block in part.xpath(_SHORT_MENUS):
        if not own_words(block) and block.find(".//h1") is None:
            block.drop_tree()
    _give_title(part, titles, window_title)
    return part


def _authors_text(body: HtmlElement) -> HtmlElement | None:
    """Hosted help centres mark it, in the words of schema.org. A teaser that is marked alike is too small to count."""
    boxes = body.iter("div", "section", "article")
    marked = [box for box in boxes if _AUTHORS_TEXT.search(" ".join(box.xpath("@itemprop | @class")))]
    outer = [box for box in marked if not any(above in marked for above in box.iterancestors())]
    return outer[0] if len(outer) == 1 and len(own_words(outer[0])) * 5 > len(own_words(body)) else None


def _title_above(text: HtmlElement, window_title: str) -> list[HtmlElement]:
    """The nearest that the window's title names, whatever its tag. The author's top headings are then no titles."""
    for above in reversed(text.xpath("preceding::*[self::h1 or self::h2 or self::header][not(.//a)]")):
        if (said := words_of(above)) and (said in _names(window_title) or window_title.startswith(said)):
            above.tag = "h1"
            return [above]
    return []


def _names(window_title: str) -> list[str]:
    return re.split(r" [-|–—·•»:]+ ", window_title)


def _give_title(part: HtmlElement, titles: list[HtmlElement], window_title: str) -> None:
    """Some sites spend their top heading on their own name. The window's title names both the page and the site."""
    names = _names(window_title)
    own = [title for title in titles if part in title.iterancestors()]
    lesser = next(part.iter("h2", "h3"), None)
    if lesser is not None and words_of(lesser) in names and all(words_of(title) in names[1:] for title in own):
        for title in own:
            title.drop_tree()
        lesser.tag = "h1"
    elif titles and not own:
        part.insert(0, title := deepcopy(titles[-1]))  # an earlier one is the site's name
        title.tail, part.text = part.text, None


def own_words(part: HtmlElement) -> str:
    """Without headings and links, of which a page that only leads to others is made."""
    within = " or ".join(f"self::{tag}" for tag in ("a", *HEADINGS))
    return " ".join("".join(part.xpath(f".//text()[not(ancestor::*[{within}])]")).split())


def _chosen_in(part: HtmlElement) -> list[HtmlElement]:
    page = f"<html><body>{tostring(part, encoding='unicode', with_tail=False)}</body></html>"
    kept = "".join((trafilatura.extract(page, favor_recall=True, include_comments=False) or "").split())
    return [
        text.getparent().getparent() if text.is_tail else text.getparent()
        for text in part.xpath(".//text()[not(ancestor::a)]")
        if len(letters := "".join(text.split())) >= _TELLING and letters in kept
    ]


def _around(elements: list[HtmlElement]) -> HtmlElement:
    """The smallest container that holds them all, and a heading if one is near."""
    lines = [[element, *element.iterancestors()] for element in elements]
    common = set(lines[0]).intersection(*lines[1:])
    containers = [e for e in lines[0] if e in common and e.tag in ("div", "section", "article", "td", "body")]
    return next((e for e in containers[:-1][:2] if next(e.iter(*HEADINGS), None) is not None), containers[0])


def _authors_lists(part: HtmlElement, holding: set[HtmlElement]) -> set[HtmlElement]:
    """Links listed in the run of the text, such as downloads, with the sections that they are in."""
    lists = part.xpath(".//ul[preceding-sibling::*[1][self::p or self::h2 or self::h3 or self::h4]]")
    own = [found for found in lists if found.xpath("ancestor::*[not(self::section)][1]")[0] in holding]
    return {holder for found in own for holder in (found, *found.iterancestors())}


def _is_menu(block: HtmlElement) -> bool:
    links = block.findall(".//a")
    if len(links) < _MENU_LINKS or block.find(".//h1") is not None or block.xpath("ancestor::ol | ancestor::table"):
        return False
    return sum(len(words_of(link)) for link in links) >= _MENU_SHARE * len(words_of(block))
