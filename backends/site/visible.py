"""Leaves of a page what a reader can see and should believe, in markup that needs no script or style sheet."""

import re
from contextlib import suppress

from lxml.html import Element, HtmlElement

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NO_TEXT = {"script", "style", "noscript", "template", "iframe", "object", "select", "textarea", "input", "dialog"}
_AROUND = {"nav", "footer"}
_AROUND_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog"}
_STRUCK = {"del", "s", "strike"}
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_UNSEEN_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "invisible", "line-through", "strike", "strikethrough"}
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_CSS_COMMENT, _CSS_NAME = re.compile(r"/\*.*?(?:\*/|\Z)", re.S), re.compile(r"[.#][\w-]+")
# What readers wrote is not the team's word, and the rest is the same on every page.
_FURNITURE = re.compile(
    r"(?:(?:article|post|page|user|md|td)[-_]+)?"
    r"(?:comments(?:[-_](?:area|section))?|comment[-_]?list|disqus_thread|feedback|votes|relatives|related[-_]articles"
    r"|breadcrumbs?|source-file|content__button)|cookie[-_](?:banner|notice|consent)|linenos|table-of-contents"
    r"|theme-doc-(?:toc-mobile|version-badge)|(?:article|post)[-_]+(?:author|meta|subscribe|share|vote)"
)
_ONE_QUESTION = re.compile(r"[^.!?。？]{5,80}[?？]")
_DATED = re.compile(r"(?:last )?(?:modified|updated|edited|published)\b.*\d", re.I)
_IN_THE_TEXT = "ancestor::*[self::li or self::td or self::dd]"


def words_of(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def keep_visible(body: HtmlElement) -> None:
    _open_folds(body)
    _label_tabs(body)
    _label_choices(body)
    for prompt in _prompts(body):
        prompt.drop_tree()
    for heading in list(body.iter(*HEADINGS)):
        _take_anchor(heading)
    for icon in list(body.iter("svg")):
        label = icon.get("aria-label") or icon.findtext("title") or ""
        icon.clear(keep_tail=True)
        icon.tag = "img"
        icon.set("alt", label)
    for masked in body.xpath(".//*[@data-cfemail]"):
        _show_address(masked)
    for mark in body.xpath(".//a[@role='doc-noteref' or @role='doc-backlink' or ../@role='doc-noteref']"):
        mark.drop_tag()  # a footnote's number, whose address would stand in the middle of a sentence
    hiding = _hiding_selectors(body)
    for element in list(body.iterdescendants()):
        if not isinstance(element.tag, str) or _is_unseen(element) or _is_furniture(element) or _fits(element, hiding):
            element.drop_tree()
    for line in body.xpath(f".//*[count(p | ol | ul) = 1]/p[not({_IN_THE_TEXT})]"):
        if _is_date_line(line):
            line.drop_tree()


def _prompts(body: HtmlElement) -> set[HtmlElement]:
    """Such as "Was this helpful?", in any language: one question, and nothing else but buttons that answer it."""
    found = set()
    for buttons in body.xpath(f".//*[count(button) > 1][not({_IN_THE_TEXT})]"):
        for box in buttons.xpath("ancestor-or-self::*[position() <= 2][self::div or self::form or self::fieldset]"):
            said = " ".join("".join(box.xpath(".//text()[not(ancestor::button)]")).split())
            if _ONE_QUESTION.fullmatch(said) and box.find(".//h1") is None:
                found.add(box)
    return found


def _is_date_line(line: HtmlElement) -> bool:
    said = words_of(line)
    is_dated = _DATED.match(said) or line.xpath("time[not(following-sibling::node())]")
    return bool(is_dated) and len(said) < 60 and not said.endswith((*".:!?",))


def _hiding_selectors(body: HtmlElement) -> set[str]:
    """Of the page's own `style` elements: the names that are hidden on every screen, and that no rule shows again."""
    sheets = body.xpath("//style[not(ancestor::noscript)][not(@media) or @media='all' or @media='screen']/text()")
    hidden, shown, depth = set[str](), set[str](), 0
    for rule in _CSS_COMMENT.sub("", "".join(sheets)).split("}"):
        *openers, declared = rule.split("{")
        selectors, depth = "".join(openers[-1:]).rpartition(";")[2], depth + len(openers)
        if _UNSEEN_STYLE.search(declared):
            hidden |= {selector.strip() for selector in selectors.split(",") if depth == 1}
        elif re.search("display|visibility", declared):
            shown |= set(_CSS_NAME.findall(selectors))
        depth = max(depth - 1, 0)
    return {selector for selector in hidden if shown.isdisjoint(_CSS_NAME.findall(selector))}


def _fits(element: HtmlElement, selectors: set[str]) -> bool:
    """What holds the title is hidden only until a script has run."""
    names = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
    named = any(name in selectors or f"{element.tag}{name}" in selectors for name in names)
    return named and element.find(".//h1") is None


def _is_unseen(element: HtmlElement) -> bool:
    classes = element.get("class", "")
    return bool(
        element.tag in _NO_TEXT | _STRUCK
        or element.get("hidden") not in (None, "until-found")
        or _UNSEEN_STYLE.search(element.get("style", ""))
        or (_UNSEEN_CLASSES.intersection(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes))
    )


def _is_furniture(element: HtmlElement) -> bool:
    if element.tag in _AROUND or element.get("role") in _AROUND_ROLES or _lists_the_headings(element):
        return True
    if re.match(r"javascript:.*\bprint\(", element.get("href", "")):
        return not element.xpath("ancestor::p | ancestor::ol")
    if element.tag == "button":  # within a sentence, it shows what to press
        return not element.xpath("ancestor::*[self::p or self::li or self::td or self::dt or self::h2 or self::h3]")
    # A section's id is made from its heading, and an article may well be about comments or feedback.
    names = [*element.get("class", "").split(), element.get("id", "") if _may_be_named(element) else ""]
    return any(map(_FURNITURE.fullmatch, names)) and element.find(".//h1") is None


def _lists_the_headings(element: HtmlElement) -> bool:
    jump = "a[starts-with(@href, '#')]"
    only_jumps = f"count(.//{jump}) > 2 and not(.//text()[normalize-space()][not(ancestor::{jump})])"
    return element.tag == "ul" and bool(element.xpath(only_jumps))


def _may_be_named(element: HtmlElement) -> bool:
    return element.tag in ("div", "section", "ol", "ul") and not element.xpath("*[@data-anchored]")


def _open(panel: HtmlElement) -> None:
    for name in ("hidden", "style", "class", "role"):
        panel.attrib.pop(name, None)


def _open_folds(body: HtmlElement) -> None:
    """An answer that opens at a click is hidden only for now."""
    by_id = {element.get("id"): element for element in body.xpath(".//*[@id]")}
    for opener in body.xpath(".//*[@aria-expanded][@aria-controls][not(@role='tab' or @aria-haspopup)]"):
        if (fold := by_id.get(opener.get("aria-controls"))) is not None and not _is_furniture(fold):
            _open(fold)
            if opener.tag == "button":
                opener.tag = "span"


def _label_tabs(body: HtmlElement) -> None:
    """Each tab's name goes before its text. From the last, so that tabs within a tab are done before it."""
    for bar in reversed(body.xpath(".//*[@role='tablist' or contains(@class, 'tabbed-labels')]")):
        labels = bar.xpath(".//*[@role='tab'] | ./label")
        panel = "*[@role='tabpanel' or contains(@class, 'tabbed-block')]"
        panels = bar.xpath(f"ancestor::*[.//{panel}][1]//{panel}")
        if not labels or len(panels) < len(labels):
            continue
        for label, shown in zip(labels, panels[-len(labels) :], strict=True):
            _open_under(label, shown)
        for done in labels if bar in panels[-1].iterancestors() else [bar]:
            done.drop_tree()


def _label_choices(body: HtmlElement) -> None:
    """Blocks that a reader chooses from a list beside them, such as the steps for each device."""
    for option in body.xpath(".//select/option[normalize-space(@value)]"):
        for block in option.getparent().itersiblings("div"):
            if option.get("value") in (block.get("id"), *block.get("class", "").split()):
                _open_under(option, block)


def _open_under(label: HtmlElement, panel: HtmlElement) -> None:
    panel.addprevious(name := Element("p"))
    name.text = f"{words_of(label).rstrip(':')}:"
    _open(panel)


def _take_anchor(heading: HtmlElement) -> None:
    """Generators put it on the heading, on its section, or on a link sign, which is no part of the words."""
    anchors = [heading.get("id"), *heading.xpath(".//a/@id | .//a/@name")]
    for link in heading.xpath(".//a[starts-with(@href, '#')]"):
        if not re.search(r"\w", words_of(link)) or re.search("anchor|headerlink|hash", link.get("class", "")):
            anchors.insert(1, link.get("href")[1:])
            heading.set("data-anchored", "")
            if words_of(link) != words_of(heading):
                link.drop_tree()
                continue
        link.drop_tag()
    section = heading.getparent()
    if section.tag == "section" or "section" in section.get("class", "").split():
        anchors.append(section.get("id") if next(section.iter(*HEADINGS)) is heading else "")
    if anchor := next(filter(None, anchors), ""):
        heading.set("id", anchor)
        if section.get("id") == anchor:
            heading.set("data-anchored", "")


def _show_address(masked: HtmlElement) -> None:
    """Cloudflare writes "[email protected]" for an address, and a script puts it back."""
    with suppress(ValueError):
        key, *letters = bytes.fromhex(masked.get("data-cfemail"))
        masked.text = bytes(letter ^ key for letter in letters).decode()
        for link in masked.xpath("ancestor-or-self::a"):
            link.attrib.pop("href", None)
