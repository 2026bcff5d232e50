"""Jekyll's Liquid, and as much of the Jinja in MkDocs and MyST pages as looks the same."""

import re
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from liquid import Environment, Mode, RenderContext
from liquid.filter import with_context

from backends.knowledge.dialects.components import panel, shown
from backends.knowledge.dialects.masking import mask
from backends.knowledge.dialects.page import Page
from backends.knowledge.front_matter import Fields, dig, listed, words
from backends.knowledge.generators.jekyll import Names, slug_of

_RAW = re.compile(r"\{%-?\s*raw\s*-?%\}(.*?)\{%-?\s*endraw\s*-?%\}", re.S)
_TAG = re.compile(r"\{%-?\s*([\w-]+)(.*?)-?%\}", re.S)
_ARGUMENT = re.compile(r"""([\w-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'[^']*'|[\w.-]+)""")
_KEPT = re.compile(r"(?:end)?(?:if|unless|case|for|capture|comment)|else|elsif|when|assign|break|continue|cycle|liquid")
_OUTPUT = re.compile(r"\{\{-?\s*([A-Za-z_][\w-]*)[^{}]*\}\}")
_ASSIGNED = re.compile(r"\b(?:assign|capture|for)\s+([\w-]+)")
_BEFORE_A_LINK = re.compile(r"(?:\{\{\s*site\.(?:base)?url\s*\}\}/?)+(?=\{%-?\s*(?:link|post_url)\b)")
_SELECT = re.compile(r"<select\b.*?</select>", re.S)
_OPTION = re.compile(r"""<option\b[^<>]*\bvalue=["']([^"']+)["'][^<>]*>([^<]*)""")
_JINJA = {"elif": "elsif", "set": "assign"}


class _Limited(Environment):
    loop_iteration_limit = 20_000
    output_stream_limit = 4_000_000
    local_namespace_limit = 4_000_000


@cache
def _environment() -> Environment:
    environment = _Limited(tolerance=Mode.LAX, strict_filters=False)
    for name in ("relative_url", "absolute_url"):
        environment.add_filter(name, _on_the_site)
    environment.add_filter("where_exp", _where)
    environment.add_filter("slugify", lambda text, *_: slug_of(str(text)))
    environment.add_filter("array_to_sentence_string", _sentence)
    return environment


@with_context
def _on_the_site(link: object, *, context: RenderContext) -> str:
    base = words(dig(context.resolve("site"), "baseurl"))
    return str(link) if re.match("[a-z]+:|//", str(link)) else f"{base}/{str(link).lstrip('/')}"


@with_context
def _where(items: Any, name: str, condition: str, *, context: RenderContext) -> list[Any]:
    test = _environment().from_string(f"{{% if {condition} %}}yes{{% endif %}}")

    def passes(item: Any) -> bool:
        with context.extend({name: item}):
            test.render_with_context(context, said := StringIO())
        return bool(said.getvalue())

    return list(filter(passes, items.values() if isinstance(items, dict) else listed(items)))


def _sentence(items: Any, last: str = "and") -> str:
    said = list(map(str, listed(items)))
    return f" {last} ".join(said) if len(said) < 3 else f"{', '.join(said[:-1])}, {last} {said[-1]}"


def read_liquid(text: str, page: Page, variables: Fields) -> str:
    route = quote("/" + (page.site.route(page.file, page.fields) or "").lstrip("./"), errors="replace")
    names = {**variables, "page": Names({"url": route} | page.fields)}
    # With no configuration it may be no template, and "{{ first_name }}" meant to be read.
    text = _rendered(text, page, names, keeps_unknown=not (page.site.config_file and variables))
    if "jekyll" in variables and re.search(r"\{%|\{\{\s*site\.", text):  # from the entries of a collection
        text = _rendered(text, page, names, keeps_unknown=True)
    return _with_panels(text)


def _rendered(text: str, page: Page, names: Fields, keeps_unknown: bool) -> str:
    text = _standard(text, page, page.file, names)
    if keeps_unknown:
        known = {*names, "site", "forloop", "content", *_ASSIGNED.findall(text)}
        text = _OUTPUT.sub(lambda own: own[0] if own[1] in known or "include_" in own[1] else _literal(own[0]), text)
    return _environment().from_string(text).render(names)


def _with_panels(text: str) -> str:
    """Blocks that a reader chooses from a list, such as the steps for each device, get their names as tabs do."""
    for choice in dict.fromkeys(_SELECT.findall(text)):
        for value, label in _OPTION.findall(choice):
            named = rf"""<div\b[^<>]*\b(?:class|id)=["'](?:[^"']* )?{re.escape(value)}(?: [^"']*)?["'][^<>]*>"""
            while opening := re.search(named, text):
                start, end, around = opening.start(), _end_of_div(text, opening.end()), panel(label.strip())
                text = f"{text[:start]}{around.before}<div>{text[opening.end() : end]}{around.after}{text[end:]}"
                text = text.replace(choice, "")
    return text


def _end_of_div(text: str, start: int) -> int:
    depth = 1
    for tag in re.compile(r"<(/?)div\b[^<>]*>").finditer(text, start):
        if not (depth := depth + (-1 if tag[1] else 1)):
            return tag.end()
    return len(text)


def _literal(text: str) -> str:
    return re.sub("[{}]", lambda brace: mask(brace[0]), text)


def _standard(text: str, page: Page, file: Path, names: Fields) -> str:
    """With Jekyll's own tags and those of plug-ins replaced."""

    def replaced(tag: re.Match[str]) -> str:
        name, rest = tag[1], tag[2].strip()
        if _KEPT.fullmatch(_JINJA.get(name, name)):
            return tag[0].replace(name, _JINJA.get(name, name), 1)
        if name in ("link", "post_url"):
            return page.link_to(f"/{rest.strip('/')}" if name == "link" else f"/_posts/{rest}.md")
        if name.startswith("include"):
            return _included(rest, page, file, names)
        given = {key.lower(): value.strip("\"'") for key, value in _ARGUMENT.findall(rest)}
        given["0"] = "" if given else (re.findall(r'"([^"]*)"', rest) or rest.split() or [""])[-1]
        if name.startswith("end"):
            around = shown(name[3:], {"0": "any"}, encloses=True)
            return "{% endcomment %}" if around.hides else around.after
        around = shown(name, given, encloses=(encloses := bool(re.search(rf"\{{%-?\s*end{name}\b", text))))
        return "{% comment %}" if around.hides and encloses else around.before

    return _TAG.sub(replaced, _BEFORE_A_LINK.sub("", _RAW.sub(lambda raw: _literal(raw[1]), text)))


def _included(arguments: str, page: Page, file: Path, names: Fields) -> str:
    if made := re.match(r"(?:[^\s{]*\{\{.*?\}\})+", arguments):  # the file's name is made of the page's fields
        arguments = _environment().from_string(made[0]).render(names) + arguments[made.end() :]
    name = next(iter(arguments.split()), "").strip("\"'")
    # Liquid itself knows no escaped quotes.
    given = _ARGUMENT.findall(re.sub(r"""\\(["'])""", lambda escaped: mask(escaped[1]), arguments))
    if not (part := page.find(name, file, "_includes")):  # it is the theme's
        literals = {key.lower(): value[1:-1] if value[0] in "\"'" else f"{{{{ {value} }}}}" for key, value in given}
        around = shown(Path(name).stem, literals, encloses=False)
        return around.before + around.after
    own = f"include_{len(page.included)}_"
    assigned = "".join(f"{{% assign {own}{key} = {value} %}}" for key, value in given)
    named = re.compile(r"""\binclude(?:\.([\w-]+)|\[["']([\w-]+)["']\])""")
    text = re.sub(r"\{[{%].*?[%}]\}", lambda tag: named.sub(rf"{own}\1\2", tag[0]), page.include(part), flags=re.S)
    if part.suffix == ".html" and not re.search("<pre|```|highlight", text):  # Markdown would take its tags for code
        text = re.sub(r"(?m)^[ \t]+", "", text)
    return assigned + _standard(text.rstrip("\n"), page, part, names)
