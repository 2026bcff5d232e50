"""Jekyll's Liquid, and as much of the Jinja in MkDocs and MyST pages as looks the same."""

import re
from functools import cache
from pathlib import Path

from liquid import Environment, Mode

from backends.knowledge.dialects.components import shown
from backends.knowledge.dialects.masking import mask
from backends.knowledge.dialects.page import Page
from backends.knowledge.front_matter import Fields

_RAW = re.compile(r"\{%-?\s*raw\s*-?%\}(.*?)\{%-?\s*endraw\s*-?%\}", re.S)
_TAG = re.compile(r"\{%-?\s*([\w-]+)(.*?)-?%\}", re.S)
_ARGUMENT = re.compile(r"""([\w-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'[^']*'|[\w.-]+)""")
_KEPT = re.compile(r"(?:end)?(?:if|unless|case|for|capture|comment)|else|elsif|when|assign|break|continue|cycle|liquid")
_OUTPUT = re.compile(r"\{\{-?\s*([A-Za-z_][\w-]*)[^{}]*\}\}")
_ASSIGNED = re.compile(r"\b(?:assign|capture|for)\s+([\w-]+)")
_JINJA = {"elif": "elsif", "set": "assign"}


class _Limited(Environment):
    loop_iteration_limit = 20_000
    output_stream_limit = 4_000_000
    local_namespace_limit = 4_000_000


@cache
def _environment() -> Environment:
    environment = _Limited(tolerance=Mode.LAX, strict_filters=False)
    for name in ("relative_url", "absolute_url"):
        environment.add_filter(name, lambda link: link if re.match("/|https?:", str(link)) else f"/{link}")
    return environment


def read_liquid(text: str, page: Page, variables: Fields) -> str:
    text = _standard(text, page, page.file)
    if not (page.site.config_file and variables):  # it may be no template, and "{{ first_name }}" meant to be read
        known = {*variables, "site", "page", "forloop", "content", *_ASSIGNED.findall(text)}
        text = _OUTPUT.sub(lambda own: own[0] if own[1] in known or "include_" in own[1] else _literal(own[0]), text)
    return _environment().from_string(text).render({**variables, "page": page.fields})


def _literal(text: str) -> str:
    return re.sub("[{}]", lambda brace: mask(brace[0]), text)


def _standard(text: str, page: Page, file: Path) -> str:
    """With Jekyll's own tags and those of plug-ins replaced."""

    def replaced(tag: re.Match[str]) -> str:
        name, rest = tag[1], tag[2].strip()
        if _KEPT.fullmatch(_JINJA.get(name, name)):
            return tag[0].replace(name, _JINJA.get(name, name), 1)
        if name in ("link", "post_url"):
            return page.link_to(f"/{rest.strip('/')}" if name == "link" else f"/_posts/{rest}.md")
        if name.startswith("include"):
            return _included(rest, page, file)
        given = {key.lower(): value.strip("\"'") for key, value in _ARGUMENT.findall(rest)}
        given["0"] = "" if given else (re.findall(r'"([^"]*)"', rest) or rest.split() or [""])[-1]
        if name.startswith("end"):
            around = shown(name[3:], {"0": "any"}, encloses=True)
            return "{% endcomment %}" if around.hides else around.after
        around = shown(name, given, encloses=(encloses := bool(re.search(rf"\{{%-?\s*end{name}\b", text))))
        return "{% comment %}" if around.hides and encloses else around.before

    return _TAG.sub(replaced, _RAW.sub(lambda raw: _literal(raw[1]), text))


def _included(arguments: str, page: Page, file: Path) -> str:
    name = next(iter(arguments.split()), "").strip("\"'")
    given = _ARGUMENT.findall(arguments)
    if not (part := page.find(name, file, "_includes")):  # it is the theme's
        literals = {key.lower(): value[1:-1] if value[0] in "\"'" else f"{{{{ {value} }}}}" for key, value in given}
        around = shown(Path(name).stem, literals, encloses=False)
        return around.before + around.after
    own = f"include_{len(page.included)}_"
    assigned = "".join(f"{{% assign {own}{key} = {value} %}}" for key, value in given)
    text = re.sub(r"\{[{%].*?[%}]\}", lambda tag: re.sub(r"\binclude\.", own, tag[0]), page.include(part), flags=re.S)
    return assigned + _standard(text.rstrip("\n"), page, part)
