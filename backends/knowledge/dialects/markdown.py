"""Markdown, with what MDX, MkDocs, Hugo, Jekyll and MyST add to it."""

import re
from html import escape, unescape
from pathlib import Path

from backends.knowledge.blocks import Unreadable
from backends.knowledge.dialects.commonmark import render
from backends.knowledge.dialects.components import icon_words, notice, placed
from backends.knowledge.dialects.containers import read_containers
from backends.knowledge.dialects.masking import masked, unmask
from backends.knowledge.dialects.mdx import Mdx
from backends.knowledge.dialects.page import Page
from backends.knowledge.dialects.roles import read_role
from backends.knowledge.dialects.shortcodes import read_shortcodes
from backends.knowledge.front_matter import Fields
from backends.knowledge.generators.docusaurus import Docusaurus
from backends.knowledge.generators.hugo import Hugo
from backends.knowledge.generators.site import Site
from backends.knowledge.generators.sphinx import Sphinx

# Conditions and loops that name nothing of the site are those of a product's own templates, which the page explains.
_LIQUID = re.compile(
    r"\{%-?+\s*+(?!(?:end)?(?:if|unless|for|case)\b|els|elif|when).*?%\}"
    r"|\{[{%][^{}]*\b(?:(?:site|page|jekyll)\.|if false\b)",
    re.S,
)
_MOST_UNCLOSED = 200
_HEADING = re.compile(r"^[ \t]*#{2,6} +([^{}\n]*?)[ \t]*$", re.M)
_ADDED = re.compile(r"<[A-Za-z][^<>]*/>|!\[|(?<![\w:/]):[a-z][\w+-]*:(?![\w/])")
_NESTS = re.compile(r"^[ \t]*(?:</?[A-Za-z][\w.]*(?:\s*>\s*$|\s+[\w-]+=|$)|\{\{[<%])", re.M)
_SNIPPET = re.compile(r"""-+8<-+ +["']([^"'\n]+)["']|\{! *(\S+?) *!\}|^[ \t]*:::\{include\} *(\S+)\n[ \t]*:::""", re.M)
_SNIPPETS = re.compile(r"^([ \t]*)-+8<-+\n(.*?)\n[ \t]*-+8<-+$", re.M | re.S)
_OWN_ID = re.compile(r"^([ \t]*#{1,6} .*?)\s*\\?\{:? *(?:\.[\w-]+ +)*#([^\s{}]+)[^{}\n]*\}[ \t]*$", re.M)
_ATTRIBUTES = re.compile(
    r"""\{:[^{}\n]*\}|\{ *(?:(?:[.#][A-Za-z][\w-]*|[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}]+)) *)+\}"""
)
_HIDING = r"\{(?::|(?= *[.#]| *\w+=))[^{}\n]*?(?:\.(?:d-none|hidden)(?![\w-])|display: *none|line-through)[^{}\n]*\}"
# The block above or below such attributes, or the words that they touch.
_HIDDEN = re.compile(
    rf"(?:\A|(?<=\n\n))(?:(?:[ \t]*\S.*\n)+?[ \t]*{_HIDING}[ \t]*$|{_HIDING}[ \t]*(?:\n[ \t]*\S.*)+)"
    rf"|(?:(\*\*?|__?)[^*_\n]+\1|\[[^][\n]*\]\([^()\n]*\)){_HIDING}",
    re.M,
)
_CALLOUT = re.compile(r"^\{: *\.(note|tip|warning|important|caution) *\}\n(?=\S)", re.M)
_LEFT_OUT = re.compile(
    r"^(?:[-*1.]+ .*\n\{:toc\}|\[\[?TOC\]\]?|\*\[[^]\n]+\]:.*|\([\w-]+\)=|.*-8<-+ \[(?:start|end):.*)$"
    r"|\{\+\+|\+\+\}|\{==|==\}|~~\}",
    re.M,
)
_EMOJI = re.compile(r"(?<![\w:/]):([a-z][\w+-]*):(?![\w/])")


def markdown_to_html(text: str, page: Page) -> str:
    """What is indented is code, unless the page nests tags or its generator knows no such code."""
    if text.count("{") - text.count("}") > _MOST_UNCLOSED:  # each would be followed to the end of the text
        raise Unreadable(f"Over {_MOST_UNCLOSED} of its braces are never closed. Close them, or save it as .txt.")
    nests = isinstance(page.site, Docusaurus) or page.file.suffix == ".mdx" or bool(_NESTS.search(masked(text)))
    text = read_containers(_expanded(text, page, page.file, {}))
    text = _HIDDEN.sub("", text.lstrip("\n")) if re.search(_HIDING, text) else text
    text = _OWN_ID.sub(lambda own: f'{own[1]}<a id="{escape(own[2])}"></a>', text)
    text = _CALLOUT.sub(lambda callout: notice(callout[1]).before, text)
    text = _EMOJI.sub(_emoji, _ATTRIBUTES.sub(_unless_in_a_sentence, _LEFT_OUT.sub("", text)))
    text = re.sub(r"(?<![\w+])\+\+(\w[\w+-]*)\+\+", lambda keys: keys[1].title(), text)
    text = re.sub(r"(?<![\w=^])(==|\^\^)(\w[^=^\n]*?\S)\1(?![\w=^])", r"\2", text)
    repeats: dict[str, int] = {}

    def anchor(heading: str) -> str:
        free = own = page.site.anchor(heading)
        while free in repeats:
            repeats[own] += 1
            free = page.site.repeated_anchor.format(own, repeats[own])
        repeats[free] = 0
        return free

    # Without an address or a generator, nothing says how the site that shows the page names its headings.
    is_known = page.site.url or type(page.site) is not Site
    html = render(unmask(text), anchor if is_known else None, indented_code=not nests)
    return re.sub(r'<h1 id="[^"]*"', "<h1", html) if isinstance(page.site, Docusaurus) else html


def templated(text: str, page: Page) -> str:
    """On their own sites, Liquid and shortcodes work inside code too."""
    if isinstance(page.site, Hugo):
        return read_shortcodes(text, page, page.file)
    if ("{{" in text or "{%" in text) and (variables := page.site.variables()) is not None:
        from backends.knowledge.dialects.templates import read_liquid

        is_jekyll = "jekyll" in variables
        return read_liquid(
            text if is_jekyll else masked(text), page, variables if is_jekyll else variables | page.fields
        )
    return text


def _expanded(text: str, page: Page, file: Path, props: Fields) -> str:
    def expand(part: str, of: Path, given: Fields) -> str:
        return _expanded(part, page, of, given)

    def snippet(found: re.Match[str]) -> str:
        name, _, section = (found[1] or found[2] or found[3]).partition(":")
        part = page.find(name, file, "includes", "snippets", "docs/includes", "docs/snippets")
        own = page.include(part)
        if lines := re.fullmatch(r"(\d*):?(\d*)", section):
            own = "\n".join(own.split("\n")[max(int(lines[1] or 1) - 1, 0) : int(lines[2] or 0) or None])
        else:
            own = own.partition(f"[start:{section}]")[2].partition("\n")[2].partition(f"[end:{section}]")[0]
            own = own.rpartition("\n")[0]
        return placed(expand(own, part or file, {}), found.string, found.start())

    def role(found: re.Match[str]) -> str:
        said, link = read_role(found[1], unmask(found[2]), page)
        return f'<a href="{escape(link)}">{escape(said)}</a>' if link else escape(said)

    text = read_shortcodes(masked(templated(text, page)), page, file)
    if isinstance(page.site, Docusaurus):
        text = _HEADING.sub(lambda heading: _with_id(heading, page.site, in_partial=file != page.file), text)
    if not (isinstance(page.site, Docusaurus) and page.site.config_file) and _LIQUID.search(text):
        from backends.knowledge.dialects.templates import read_liquid

        text = read_liquid(text, page, {})
    if isinstance(page.site, Sphinx):
        text = re.sub(r"^[ \t]*%.*\n?", "", text, flags=re.M)
    text = re.sub(r"\{([a-z][\w:-]*)\}\U0010ff60([^\U0010ff60]+)\U0010ff60", role, text)
    text = Mdx(page, file, props, expand).read(text)
    text = _SNIPPETS.sub(lambda own: "\n\n".join(f'{own[1]}--8<-- "{name}"' for name in own[2].split()), text)
    return _SNIPPET.sub(snippet, text)


def _with_id(heading: re.Match[str], site: Site, in_partial: bool) -> str:
    """Docusaurus names headings file by file, before components and emoji add to them, and keeps their spaces."""
    if not (in_partial or _ADDED.search(heading[1])):
        return heading[0]
    said = unescape(unmask(re.sub(r"<[^<>]*>|(?<=\])\([^()]*\)|\b_+|_+\b| +#+$", "", heading[1])))
    return f"{heading[0]} {{#{own}}}" if (own := site.anchor(said.replace(" ", "-"))) else heading[0]


def _unless_in_a_sentence(braces: re.Match[str]) -> str:
    """Attributes touch what they describe, or end its line or cell."""
    before, after = braces.string[braces.start() - 1 : braces.start()], braces.string[braces.end() : braces.end() + 2]
    return braces[0] if before == " " and braces[0][1] != ":" and re.match(r"[.,]| \w", after) else ""


def _emoji(found: re.Match[str]) -> str:
    from rich.emoji import Emoji

    is_icon = found[1].startswith(("material-", "fontawesome-", "octicons-", "lucide-", "simple-"))
    return icon_words(found[1]) if is_icon else Emoji.replace(found[0])
