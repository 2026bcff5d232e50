"""A name that someone else gave a file, made safe for a header and for saving."""

import re

from basics.text import one_line

_LONGEST = 120


def safe_file_name(name: str) -> str:
    name = re.split(r"[/\\]", one_line(name))[-1]
    name = re.sub(r'[<>:"|?*]', "_", name).strip(". ")
    return (name if len(name) <= _LONGEST else name[: _LONGEST - 20] + name[-20:]) or "unnamed"
