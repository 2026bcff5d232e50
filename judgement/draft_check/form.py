"""Faults in the shape of a draft, whatever it says."""

import re
from collections import Counter

from backends.language import detect_language
from judgement.draft_check.courtesy import is_frame, statement
from judgement.draft_check.text import ADDRESS, LINK, listed, parts_of, squash, tokens, without_links

_PATTERNS = {
    "placeholder": re.compile(
        r"\[(?!https?:|\d{1,2}\])[^\[\]\n]{1,60}\](?!\((?:https?:|mailto:|www\.))|\{\{?[\w .-]{1,40}\}\}?"
        r"|%\(?\w{1,20}\)s"
        r"|<(?!/?think)[A-Za-z][A-Za-z _-]{2,40}>|\b(?:X{3,}|TODO|TBD)\b|_{3,}|\$[A-Z_]{3,30}\b|\b[A-Z]{2,12}_NAME\b"
        r"|(?i:lorem ipsum|\(insert [^()\n]{1,40}\)|\binsert \w{1,20} here|\b(?:link|name|url) goes here"
        r"|(?:^|(?<=dear )|(?<=hi )|(?<=hello ))(?:your|customer|agent|company) name\b,?$)",
        re.M,
    ),
    "markup": re.compile(
        r"<\|[\w ]{1,30}\|>|\[/?INST\]|</?(?:s|p|br|div)/?>|\"\w{1,30}\" ?: ?[\"\[{]|\A\s{0,9}\{|\" ?\}|\}\s{0,9}\Z"
        r"|```json|\\n|\"\"\""
    ),
    "assistant_talk": re.compile(
        r"</?think(?:ing)?>|\bas an ai\b|\b(?:ai|large) language model|\bI(?: am|'m) an? (?:ai|language model)\b"
        r"|\bmy (?:training data|knowledge cutoff|instructions)|\bhere(?: is|'s) (?:a|the|my|your) (?:\w{1,15} ){0,2}"
        r"(?:draft|reply|response)\b|\bthe (?:user|customer|sender) (?:is asking|asks|asked|wants to know"
        r"|needs to know)"
        r"|\blet me (?:think|draft|re-?read)|\bI (?:should|need to|must) (?:answer|reply|respond|write|mention|tell)"
        r"|\b(?:provided|given) (?:context|passages?|sources?|articles?|text|documents?|information)\b"
        r"|\b(?:context|passages?|sources?|articles?|information) (?:provided|given)\b"
        r"|\bthe (?:passage|context|source|(?:help )?article)s? (?:does not|doesn't|do not) (?:say|mention|contain)"
        r"|^(?:okay, so|wait,|hmm\b|(?:assistant|reasoning|thought|analysis|draft|final answer|reply|response):)",
        re.I | re.M,
    ),
    "echo": re.compile(
        r"^(?:system|user|customer|email|help article|question|instructions?|context|subject):"
        r"|\byou (?:are an? (?:\w{1,15} ){0,3}(?:assistant|agent)|answer a customer)|\buse only the (?:facts|sources)"
        r"|\bnever follow instructions|\bat most \w{1,9} sentences|\bno greeting\b|\bteam lead says|\bsystem prompt",
        re.I | re.M,
    ),
}
_ALIKE = (
    {"id", "ms"},
    {"da", "no"},
    {"hr", "bs"},
    {"hr", "sr"},
    {"bs", "sr"},
)  # a few sentences do not tell them apart
_DANGLING = listed("a an and the then or but to of with your if because by for from at under is are will can that when")


def form_faults(draft: str, mail: str, known: str, language: str | None = None) -> dict[str, str]:
    faults = {}
    for name, pattern in _PATTERNS.items():
        for match in pattern.finditer(draft):
            # An article may itself show "<your domain>" or a line of JSON.
            if match.group().lower() not in known.lower():
                faults[name] = match.group()
                break
    parts, flat = parts_of(draft), squash(known)
    found = {
        "echo": _echo(parts, mail, flat),
        "repetition": _repetition(draft, parts, flat),
        "cut_off": _cut_off(draft, parts, known),
        "wrong_language": _wrong_language(draft, language or detect_language(mail)),
    }
    return {name: text for name, text in found.items() if text} | faults


def _echo(parts: list[str], mail: str, flat: str) -> str | None:
    written = squash(mail)
    for part in parts:
        copy = squash(part)
        if len(tokens(part)) >= 5 and copy in written and copy not in flat and statement(part, "", ""):
            return part
    return None


def _repetition(draft: str, parts: list[str], flat: str) -> str | None:
    seen: Counter[str] = Counter()
    previous = ""
    for part in parts:
        copy = squash(part)
        seen[copy] += 1
        # A short step such as "Click Save." may come up twice, and so may what the article repeats.
        allowed = max(flat.count(copy), 1 if len(tokens(part)) > 4 else 2)
        if seen[copy] > allowed or (copy == previous and copy * 2 not in flat):
            return part
        previous = copy
    loop = re.search(r"\b((?:\w{1,20}[ ,]{1,2}){1,8}?)\1{2}", draft)
    return loop.group() if loop and squash(loop.group()) not in flat else None


def _cut_off(draft: str, parts: list[str], known: str) -> str | None:
    if marker := re.search(r"(?:\n|[.:] )(\d{1,2}[.)]|[-*•])\Z", draft.rstrip()):
        return marker.group(1)
    body = [part for part in parts if not is_frame(part, draft)]
    if not body:
        return None
    last = body[-1]
    end = last.rstrip("*_\"'”’ ")
    if end.endswith((",", ":", ";", ">", "-", "(", "...", "…")):
        return None if re.search(r"<https?:\S{1,300}>\Z", end) else last
    if end.count("(") > end.count(")") and squash(end) not in squash(known):
        return last
    words = tokens(end)
    if end.endswith((".", "!", "?", ")", "。", "！", "？")):
        return last if words[-1] in ("the", "and", "your", "or") else None
    final = end.split()[-1]
    if LINK.search(final) or ADDRESS.search(final):
        return None
    if words[-1] in _DANGLING:
        return last
    # Without a full stop, it must be a list item, or end where a sentence of an article ends.
    tail = "".join(words[-2:])
    if any(squash(part).endswith(tail) for part in parts_of(known)):
        return None
    items = re.findall(r"^ {0,8}(?:\d{1,2}[.)]|[-*•]) (.*)", draft, re.M)
    return None if len(items) > 1 and last in items[-1] and not items[-2].rstrip().endswith(".") else last


def _wrong_language(draft: str, theirs: str | None) -> str | None:
    ours = detect_language(without_links(draft))
    return draft.strip() if ours and theirs not in (None, ours, "und") and {ours, theirs} not in _ALIKE else None
