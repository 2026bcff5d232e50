"""Finds the first name in a sender's display name. A wrong name is worse than none, so it must be a known one."""

import re
import unicodedata
from functools import cache
from pathlib import Path

_TITLE = re.compile(r"^(?:(?:mrs?|ms|miss|mx|dr|prof|rev|herr|frau|mme|sra?)\.? )+", re.I)
_REMARK = re.compile(r" *(?:[(\[|@]| (?:[-–—/]|at|from|via) )")
# Firms are often named after someone.
_FIRM = re.compile(
    r"[&+\d]|['’]s\b|\b(?:and|ltd|llc|llp|inc|co|corp|gmbh|plc|bv|company|group|team|office|clinic|dental|medical|"
    r"health|salon|spa|studios?|shop|store|hotel|cafe|school|college|university|church|hospital|cent(?:er|re)|"
    r"foundation|trust|bank|services|support|sales|billing|accounts|admin|reception|desk|family)\b",
    re.I,
)


@cache
def _known() -> frozenset[str]:
    lines = Path(__file__).with_name("first_names.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


def first_name(display_name: str) -> str:
    name = _REMARK.split(" ".join(display_name[:200].strip("\"' ").split()))[0]
    before, _, after = (_TITLE.sub("", part.strip()) for part in name.partition(","))
    # "Quist, Nora" has the first name last. "Nora Quist, Willow Clinic" does not.
    person = after if after and " " not in before else before
    words = person.split()
    if not 1 <= len(words) <= 4 or _FIRM.search(person) or (len(words) == 1 and _TITLE.match(name) and not after):
        return ""
    first = words[1] if len(words) > 1 and words[0].isupper() and words[1].istitle() else words[0]  # "QUIST Nora"
    unaccented = "".join(c for c in unicodedata.normalize("NFD", first.lower()) if not unicodedata.combining(c))
    return first.title() if len(first) <= 24 and _known().issuperset(unaccented.split("-")) else ""
