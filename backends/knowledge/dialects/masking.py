"""Drops comments, and hides code from the steps that follow, so that an example of markup stays as it is written."""

import re

_SHIFT = 0x10FF00  # private use
_MASK = {code: _SHIFT + code for code in range(33, 127)}
_UNMASK = {masked: code for code, masked in _MASK.items()}
_COMMENTS = (
    r"<!--.*?-->|^[ \t]*<!--.*",
    r"\{\s*/\*.*?(?:\*/\s*\}|\Z)",
    r"\{\{-?\s*/\*.*?\*/\s*-?\}\}",
    r"\{%-?\s*comment\s*-?%\}.*?(?:\{%-?\s*endcomment\s*-?%\}|\Z)",
    r"\{::comment\}.*?(?:\{:/(?:comment)?\}|\Z)",
    r"\{#-?\s.*?#\}|\{#[^{}]*#\}",
    r"\{>>.*?<<\}|\{--.*?--\}|\{~~.*?~>",
    r"^[ \t]*\[(?://|comment|_)\]: *(?:#|<>)[^\n]*(?=\n[ \t]*\n|\Z)",
    r"^[ \t]*\[(?://|comment|_)\]: *(?:#|<>) *(?:\(.*?\)|\".*?\"|'.*?')[ \t]*$",
)
# One pass from the left, since code may show a comment and a comment may hold a backtick.
_CODE_OR_COMMENT = re.compile(
    r"^(?P<indent>[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(?P<fence>`{3,}(?!`)|~{3,}(?!~))(?P<info>[^`\n]*)\n"
    r"(?P<code>.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|\\\{(?P<escaped_id>#[\w-]+)\\?\}(?=[ \t]*$)"
    r"|\\[`{<]"
    r"|(?<!`)(?P<ticks>`+)(?!`)(?:[^\n]|\n(?![ \t]*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)"
    r"|\{/\* *(?P<id>#[\w-]+) *\*/\}(?=[ \t]*$)"
    rf"|(?P<comment>{'|'.join(_COMMENTS)})",
    re.S | re.M,
)
_MAGIC_COMMENT = re.compile(r"^.{0,40}\bhighlight-(?:next-line|start|end)\b.*\n| +# \(\d+\)!?$", re.M)
_CODE_TITLE = re.compile(r"""\btitle=(["'])((?:(?!\1).)+)\1""")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "code-cell", "math")
_UNSEEN_DIRECTIVES = ("toctree", "contents", "image", "figure", "raw", "mermaid", "todo", "eval-rst", "index", "meta")


def mask(text: str) -> str:
    return text.translate(_MASK)


def unmask(text: str) -> str:
    return text.translate(_UNMASK)


def masked(text: str) -> str:
    return _CODE_OR_COMMENT.sub(_masked, text)


def _masked(found: re.Match[str]) -> str:
    if found["comment"]:
        return ""
    if own := found["id"] or found["escaped_id"]:
        return f"{{{own}}}"
    if not found["fence"]:
        return mask(found[0])
    indent, info, code = found["indent"], found["info"].strip(), found["code"]
    name, _, argument = info.removeprefix("{").partition("}") if re.match(r"\{[\w:-]+\}", info) else ("", "", "")
    if info.partition(" ")[0] == "mermaid" or name in _UNSEEN_DIRECTIVES:
        return ""
    if info == "mdx-code-block":
        return masked(code)
    if name:
        code = re.sub(r"\A(?:[ \t]*:[\w-]+:.*\n)+", "", code)
    below = re.sub(r"[^\s>]", " ", indent)
    if name and name not in _CODE_DIRECTIVES:
        return f"{indent}:::{{{name}}}{argument}\n{masked(code)}{below}:::"
    title = _CODE_TITLE.search(info)  # often all that says which file the code belongs in
    label = mask(f"`{title[2].rstrip(':')}`:") + f"\n{below}" if title else ""
    return indent + label + mask(f"{found['fence']}\n{_MAGIC_COMMENT.sub('', code)}{below}{found['fence']}")
