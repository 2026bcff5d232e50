"""reStructuredText, by docutils. It is taught Sphinx's roles and directives, and may open no file."""

import re
import textwrap
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.core import publish_parts
from docutils.parsers.rst import Directive, directives, roles

from backends.knowledge.dialects.components import NOTICES, shown
from backends.knowledge.dialects.page import Page
from backends.knowledge.dialects.roles import read_role
from backends.knowledge.front_matter import words

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "stylesheet_path": [],
    "report_level": 5,
    "halt_level": 5,
    "strip_comments": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "auto_id_prefix": "unnamed-",
    "traceback": True,
}
_INCLUDE = re.compile(r"^( *)\.\. (include|literalinclude):: +(\S.*)((?:\n\1 +:.*)*)", re.M)
_DIRECTIVE = re.compile(r"(\.\. (?:\|[^|\n]+\| +)?)([\w:+.-]+?)::(?= |$)", re.M)
_UNRESOLVED = re.compile(r"`([^`<>]+)`__?(?!\w)")  # a reference whose target is not among the files
_ROLE = re.compile(r"(?<![\w`]):([\w:+.-]+):`")
_OF_DOCUTILS = re.compile(
    "replace|unicode|date|image|table|list-table|csv-table|admonition|topic|rubric|container|epigraph|parsed-literal|"
    "note|tip|warning|caution|danger|important|hint|attention|error|compound"
)
_UNSEEN = re.compile(
    r"contents|index|meta|highlight|role|default-role|sectnum|ifconfig|auto\w+|\w*module|\w+author|class"
)
_CHANGES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since",
}


class _Any(Directive):
    """Any other directive. Its name comes as the first word of its content."""

    has_content = True
    option_spec: ClassVar[Any] = None

    def run(self) -> list[nodes.Node]:
        name, _, argument = self.content[0].partition(" ")
        start = next((at for at, line in enumerate(self.content) if not line.strip()), len(self.content))
        body, box = self.content[start:], nodes.container()
        if name == "only":
            if not re.search(r"(?<!not )\b(?:builder_)?(?:dir)?html\b|not (?:latex|pdf|epub)", argument):
                return []
            argument = ""
        elif _UNSEEN.fullmatch(name) or (around := shown(name, {"title": "any"}, encloses=True)).hides:
            return []
        elif name in ("code", "code-block", "sourcecode", "math", "prompt"):
            return [nodes.literal_block(text="\n".join(body).strip())]
        elif "<details>" in around.before:
            box["classes"] = ["details"]
            box += nodes.paragraph("", "", *self.state.inline_text(argument, self.lineno)[0], classes=["summary"])
            argument = ""
        elif NOTICES.fullmatch(name):
            box += nodes.paragraph(text=name.replace("seealso", "see also").capitalize(), classes=["admonition-title"])
            body, argument = self.content, ""
            body[0] = body[0].removeprefix(name).strip()
        if re.search("[A-Za-z]", argument) or name in _CHANGES:
            said = f"{_CHANGES.get(name, '')} {argument}".strip()
            box += nodes.paragraph("", "", *self.state.inline_text(said, self.lineno)[0])
        self.state.nested_parse(body, self.content_offset, box)
        return [box]


def _role(name: str, raw: str, text: str, line: int, inliner: Any, *_: Any, **__: Any) -> Any:
    said, link = read_role(name, nodes.unescape(text), inliner.document.settings.triage_page)
    return [nodes.reference(text=said, refuri=link) if link else nodes.Text(said)], []


# Under a name of our own, since docutils keeps one register for the whole process.
directives.register_directive("triage-any", _Any)


def rst_to_html(text: str, page: Page) -> str:
    config = page.site.config
    text = _expanded(
        f"{words(config.get('rst_prolog'))}\n\n{text}\n\n{words(config.get('rst_epilog'))}\n", page, page.file
    )
    # Rewriting a role would shift the columns of a table, so each is registered under its own name.
    for name in set(_ROLE.findall(text)):
        roles.register_local_role(name, _role)
    text = _DIRECTIVE.sub(
        lambda own: own[0] if _OF_DOCUTILS.fullmatch(own[2]) else f"{own[1]}triage-any:: {own[2]}", text
    )
    for name in set(re.findall(r"\|([\w-]+)\|", text)) - set(re.findall(r"\.\. \|([\w-]+)\|", text)):
        text += f"\n.. |{name}| replace:: {words(config.get(name)) or chr(0x200B)}\n"
    settings = _SETTINGS | {"triage_page": page}
    body = str(publish_parts(text, writer="html5", settings_overrides=settings)["body"])
    # Sphinx numbers a repeated heading in its own way, so the link goes to the heading above.
    body = re.sub(r' id="unnamed-\d+"', "", body)
    return _UNRESOLVED.sub(r"\1", body)


def _expanded(text: str, page: Page, file: Path) -> str:
    def included(found: re.Match[str]) -> str:
        part = page.find(found[3].strip(), file)
        own, options = page.include(part), dict(re.findall(r":([\w-]+): *(.*)", found[4]))
        if options.keys() & {"lines", "pyobject", "start-at", "end-at"}:
            return ""
        first, last = (
            int(n) if (n := options.get(key, "")).isdecimal() else None for key in ("start-line", "end-line")
        )
        own = "\n".join(own.split("\n")[first:last])
        own = own.partition(mark)[2] if (mark := options.get("start-after")) else own
        own = own.partition(mark)[0] if (mark := options.get("end-before")) else own
        if found[2] == "literalinclude" or options.keys() & {"literal", "code"}:
            return textwrap.indent(f"::\n\n{textwrap.indent(own, '   ')}\n", found[1]) if own else ""
        return textwrap.indent(f"\n{_expanded(own, page, part or file)}\n", found[1])

    return _INCLUDE.sub(included, text)
