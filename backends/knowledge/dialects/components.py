"""What a reader sees of a component, be it JSX, a shortcode or an admonition. Themes name theirs much alike."""

import re
from html import escape
from typing import NamedTuple

from backends.knowledge.front_matter import Fields, lowered, words

NOTICES = re.compile(
    "note|tip|info|warning|caution|danger|important|success|hint|attention|error|example|question|seealso|bug"
)
_CALLOUT = re.compile(r"admonition|callout|alert|notice|aside|banner|pageinfo|infobox")
_PANEL = re.compile(r"tab|tabitem|tabpanel|codetab|grouptab|details|expand\w*|collaps\w+|dropdown|faq\w*|accordion\w*")
_UNSEEN = re.compile(
    r"(?:internal|staff|private|hidden|hide|draft|comment|todo|unreleased)(?:only|note|notes|content|block)?"
    r"|head|mermaid|doccardlist|tocinline|toc|toctree|redirect|figure|raw|youtube|vimeo|video|only"
)
_PICTURE = re.compile(r"\w*(?:image|img|screenshot|zoom)\w*")
_MARKS = dict.fromkeys(["yes", "check", "checkmark", "tick"], "Yes") | dict.fromkeys(["no", "cross", "xmark"], "No")
_PLANS = ("plan", "plans", "tier", "tiers")
_LABELS = ("label", "title", "summary", "header", "heading", "question", "tabname", "name", "text")


class Shown(NamedTuple):
    """HTML. A line break in it sets a block apart."""

    before: str = ""
    after: str = ""
    hides: bool = False  # what it encloses


def notice(kind: str, title: str = "") -> Shown:
    kind = kind.lower().replace("seealso", "see also")
    label = title.strip() or (kind.capitalize() if NOTICES.fullmatch(kind.replace(" ", "")) else "Note")
    return Shown(f'\n<p class="admonition-title">{label}</p>\n', "\n")


def panel(label: str) -> Shown:
    return Shown(f"\n<details><summary>{label}</summary>\n", "\n</details>\n")


def shown(name: str, given: Fields, encloses: bool) -> Shown:
    """`given` has its names in lower case, and a first argument without a name as "0"."""
    kind = re.sub(r"[\W_]", "", name.rpartition("/")[2].lower())
    said = {key: words(value) for key, value in given.items()}
    label, first = next(filter(None, map(said.get, _LABELS)), ""), said.get("0", "")
    if _UNSEEN.fullmatch(kind) or given.get("hidden") is True:
        return Shown(hides=True)
    if NOTICES.fullmatch(kind) or _CALLOUT.fullmatch(kind):
        style = said.get("type") or said.get("style") or said.get("color") or first or kind
        around = notice(style, said.get("title", ""))
        body = said.get("content") or said.get("text") or said.get("message") or said.get("children") or ""
        return around._replace(before=around.before + body) if body or encloses else Shown()
    if not encloses and (entries := _entries(given)):
        return Shown(entries)
    if not encloses and kind in _MARKS:
        return Shown(_MARKS[kind])
    if _PANEL.fullmatch(kind) and (label := label or first or said.get("value", "")):
        around = panel(label)
        return around._replace(before=around.before + (said.get("answer") or said.get("content") or ""))
    if "icon" in kind or re.match(r"(?:Fa|Md|Io|Bi|Bs|Fi|Hi|Lu)[A-Z]", name):
        return Shown(_icon(name, said))
    if _PICTURE.fullmatch(kind):
        return Shown(f'<img alt="{escape(said.get("alt", ""))}">')
    if kind in ("codeblock", "code") or name == "highlight":
        return Shown("\n```\n", "\n```\n") if encloses else Shown()
    if link := said.get("to") or said.get("href") or said.get("link") or said.get("url"):
        if "card" in kind:
            return Shown(f'\n<p><a href="{escape(link)}">{label}</a></p>\n{said.get("description", "")}\n', "\n")
        return Shown(f'<a href="{escape(link)}">{"" if encloses else label}', "</a>")
    if encloses:
        title = said.get("title") or said.get("heading")
        return Shown(f"\n<p>{title}</p>\n", "\n") if title else Shown()
    if said.keys() & {"src", "id", "videoid"}:  # something embedded
        return Shown()
    if label and (plan := next(filter(None, map(said.get, _PLANS)), "")):  # who may use it is part of the answer
        return Shown(f"{label} (plan: {plan})")
    pressed = [*said.get("mod", "").split(), said.get("k"), said.get("arrow") and f"{said['arrow']} arrow"]
    keys = said.get("keys", "").replace(", ", "+") or "+".join(filter(None, pressed))
    value = said.get("children") or said.get("value")
    return Shown(label or keys or value or (first if re.search("kbd|key|button|badge|label|ui|term", kind) else ""))


def _entries(given: Fields) -> str:
    """Questions and answers that are handed to a component as a list."""
    html = ""
    for entry in (lowered(own) for value in given.values() if isinstance(value, list) for own in value):
        label = next(filter(None, (words(entry.get(name)) for name in (*_LABELS, "q"))), "")
        if label and (answer := words(entry.get("answer") or entry.get("content") or entry.get("a"))):
            html += answer.join(panel(label)[:2])
    return html


def _icon(name: str, said: dict[str, str]) -> str:
    if alt := said.get("alt") or said.get("aria-label") or said.get("title") or said.get("label"):
        return alt
    which = said.get("name") or said.get("icon") or said.get("0") or said.get("path") or name
    return "" if said.get("aria-hidden") else icon_words(which)


def icon_words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
    spaced = re.sub(
        r"\b(?:icons?|font ?awesome|material|octicons|lucide|mdi?|fa[srb]?|solid|regular|outlined?|\d+)\b", "", spaced
    )
    return f"({' '.join(spaced.split())} icon)" if spaced.strip() and len(name) < 50 else ""


def placed(html: str, text: str, at: int) -> str:
    """Its lines get the indentation of the place in `text`, so that a step's content stays in its step."""
    line = text[text.rfind("\n", max(at - 2000, 0), at) + 1 : at]
    if line.lstrip().startswith("|"):
        return re.sub(r"</?(?:p|details|summary)\b[^>]*>|```|\n", " ", html)
    indent = re.match(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?", line)
    return html.replace("\n", "\n" + re.sub(r"[^\s>]", " ", indent[0] if indent else ""))
