"""Small changes of wording that turn a source's meaning, and that an entailment model tends to overlook."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations, pairwise

from basics.stems import stem
from judgement.draft_check.text import content, squash, tokens, without_links

# Within a set, one word excludes the others. Words joined by "/" mean the same.
_RIVALS = [
    {stem(word): kind for kind in group.split() for word in kind.split("/")}
    for group in (
        "owner admin/administrator member guest viewer editor manager helpdesk",
        "free starter basic standard plus pro premium business enterprise",
        "ios/iphone/ipad android windows mac/macos linux",
        "mobile desktop",
        "hourly daily weekly monthly quarterly annual/yearly",
        "upgrade downgrade",
        "import export",
        "upload download",
        "left right",
        "top bottom",
        "true false",
        "public private",
        "automatic/automatically manual",
        "red green blue amber orange yellow white",
        "newest/latest oldest",
        "increase decrease",
        "larger/bigger smaller",
        "faster slower",
        "longer shorter",
        "higher lower",
    )
]
_NEGATION = re.compile(r"\b(?:not|no|never|non|unable|without|nor)\b", re.I)
_ASIDE = re.compile(r"\b(?:if|unless|as long as|provided|when|without)\b[^,]{0,120}", re.I)
_CLAUSE = re.compile(r"[;:]|,? \b(?:but|though|although|while|whereas)\b|, and\b")
_PAIRS = re.compile(r";|\b(?:and|but|while|whereas)\b")
_NAME = re.compile(r"(?<=[\w,>] )[\"“]?([A-Z][A-Za-z]{1,30})\b")
_PATH = re.compile(r"(\w{1,30})[\"”]? ?> ?[\"“]?(?=(\w{1,30}))")
_IF = re.compile(
    r"\b(?:only if|only when|if|unless|as long as|provided that|except|only (?:on|for|with|in|to)"
    r"|(?:on|with|for) (?=(?:the )?(?:\w{1,15} ){1,3}plans?\b))\b(?P<what>[^,;.]{3,120})",
    re.I,
)
_HEDGE = re.compile(
    r"\b(?:if|unless|when|whenever|once|as long as|provided|providing|except|^(?:for|on|with)|since|because"
    r"|otherwise|default|until"
    r"|should|case|assuming)\b",
    re.I,
)
_MOVE = content("click")[0]


def unknown_name(claim: str, known: frozenset[str], flat: str) -> bool:
    """A menu, plan or product that no source names."""
    return any(
        not set(content(name)) <= known and stem(name.lower()) not in flat
        for name in _NAME.findall(without_links(claim))
    )


def wrong_path(claim: str, parts: Sequence[str]) -> bool:
    """Each step of "A > B" must follow the one before it, and closely."""
    steps = _PATH.findall(without_links(claim))
    if not steps:
        return False
    words = tokens(" ".join(parts))
    exact = {(a.lower(), b.lower()) for part in parts for a, b in _PATH.findall(part)}
    for first, second in ((a.lower(), b.lower()) for a, b in steps):
        if (first, second) in exact:
            continue
        if (second, first) in exact:
            return True
        if not any(word == first and second in words[at + 1 : at + 16] for at, word in enumerate(words)):
            return True
    return False


def clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE.split(text) if clause.strip()]


def _kinds(text: str, rivals: dict[str, str]) -> set[str]:
    text = re.sub(r"(?i)\bright (?:away|now|after)|feel free", "", text)
    text = re.sub(r"(?i)\b(?:ask|contact) (?:our )?(?:support|us)\b", "helpdesk", text)
    return {rivals[stem(word)] for word in tokens(text) if stem(word) in rivals}


def swapped_term(claim: str, parts: Sequence[str]) -> bool:
    """The sentences that best fit the rest of a clause are about another role, plan or platform."""
    for clause in clauses(claim):
        for rivals in _RIVALS:
            if not (ours := _kinds(clause, rivals)):
                continue
            rest = set(content(clause)) - set(rivals)
            fits = [(len(rest & set(content(part))), _kinds(part, rivals), part) for part in parts]
            with_ours = min(max((fit for fit, kinds, _ in fits if kind in kinds), default=0) for kind in ours)
            # "Not on Free" follows from "only on Pro", so a denial is no swap.
            others = (
                fit for fit, kinds, part in fits if kinds and not kinds & ours and _negated(part) >= _negated(clause)
            )
            with_other = max(others, default=0)
            if with_other >= 2 and with_other > with_ours + (len(rest) > 6):
                return True
    return False


def _negated(text: str) -> bool:
    return bool(_NEGATION.search(_ASIDE.sub("", text)))


def _same_opening(clause: str, other: str) -> bool:
    """Both have the same subject and verb, on either side of "can" or "is"."""
    modal = re.search(r"\b(?:can|is|are)\b", clause)
    return (
        bool(modal and modal.group() in tokens(other))
        and len(content(clause)) > 1
        and content(clause)[:2] == content(other)[:2]
    )


def included_exception(claim: str, parts: Sequence[str]) -> bool:
    """The source ends in "but not on TVs", and the claim lists TVs with the rest."""
    words = set(content(claim))
    for part in parts:
        rule, *exception = re.split(r"\b(?:but not|except)\b", part, maxsplit=1)
        left_out = set(content(" ".join(exception))) - set(content(rule))
        if left_out and left_out <= words <= set(content(part)) and len(words - left_out) > 1:
            return not _NEGATION.search(claim) and "except" not in claim
    return False


def flipped(claim: str, parts: Sequence[str]) -> bool:
    """A clause has the words of a source's clause, with a negation added or taken away."""
    theirs = [(set(content(_ASIDE.sub("", text))), _negated(text)) for part in parts for text in clauses(part)]
    for clause in clauses(claim):
        if re.search(r"(?i)\b(?:only|unless|until|must|need|if|after|once|before|instead|avoid|without)\b", clause):
            continue
        words, negated = set(content(clause)), _negated(clause)
        openings = {_negated(text) for part in parts for text in clauses(part) if _same_opening(clause, text)}
        if openings == {True} and not negated:
            return True
        for said, other in theirs:
            shared = words & said
            close = (shared == said and other) or (shared == words and len(said) <= len(words) + 1)
            agreed = any(shared <= more and sign == negated for more, sign in theirs)
            if other != negated and len(shared) > 1 and close and not agreed:
                return True
    return False


def swapped_name(claim: str, parts: Sequence[str]) -> bool:
    """A name of the sources stands where the clause that fits far better has another."""
    names = set(content(" ".join(_NAME.findall(" ".join(parts)))))
    theirs = [content(clause) for part in parts for clause in clauses(part)]
    for words in map(content, clauses(claim)):
        said = max([*theirs, *map(content, parts)], key=lambda other: len(set(words) & set(other)), default=())
        for name in names & set(words) - set(said):
            at_home = max((len(set(words) & set(other)) for other in theirs if name in other), default=0)
            rest = set(words) - {name}
            fits = len(rest & set(said)) >= max(at_home, 0.8 * len(rest), 3)
            # A name that opens a sentence cannot be told from any other word there.
            rivals = (names & set(said) | set(said[:1])) - set(words) - {_MOVE}
            if fits and any(_beside(words, name) & _beside(said, other) for other in rivals):
                return True
    return False


def crossed_pairs(claim: str, parts: Sequence[str]) -> bool:
    """A source pairs things off ("5 on Basic and 9 on Pro"), and the claim takes one from each pair."""
    for part in parts:
        halves = [set(content(half)) for half in _PAIRS.split(part)]
        if len(halves) != 2:
            continue
        marked = set(content(" ".join(re.findall(r"(?<= )(?:[A-Z]\w{1,30}|\d{1,9})", part))))
        first, second = halves[0] - halves[1], halves[1] - halves[0]
        if len(first) < 2 or len(second) < 2 or not first & marked or not second & marked:
            continue
        for piece in _PAIRS.split(claim):
            words = set(content(piece))
            for own, other in ((first, second), (second, first)):
                took_other = other & marked & words and not own & marked & words and not (other - marked) & words
                if took_other and len((own - marked) & words) > 1:
                    return True
                numbers = {word for word in words & marked if word.isdigit()}
                names = words & marked - numbers
                paired = any(word.isdigit() for word in own) and (other & marked) - {w for w in other if w.isdigit()}
                if paired and numbers and numbers <= other and names & own and not names & other:
                    return True
    return False


def replaced_word(claim: str, source: str) -> tuple[str, str] | None:
    """The source's word and the claim's, where the claim is a copy with one word changed."""
    ours, theirs = tokens(claim), tokens(source)
    if len(set(content(claim)) - set(content(source))) != 1:
        return None
    steps = SequenceMatcher(None, theirs, ours, autojunk=False).get_opcodes()
    for (_, start, end, _, _), (kind, a, b, c, d) in pairwise(steps):
        if kind == "replace" and b - a == d - c == 1 and end - start >= 4:
            old, new = set(content(theirs[a])), set(content(ours[c]))
            if old - set(content(claim)) and new - set(content(source)) and not theirs[a].isdigit():
                return theirs[a], ours[c]
    return None


def _beside(words: Sequence[str], name: str) -> set[tuple[str, str]]:
    return {("", b) if a == name else (a, "") for a, b in pairwise(words) if name in (a, b) and b != _MOVE}


def _in_time_order(text: str) -> tuple[str, ...]:
    """Both "do B after A" and "before B, do A" give A, then B."""
    if match := re.match(r"(?i)(?:before|to|in order to) ([^,]*),(.*)", text):
        return content(match[2]) + (content(match[1]) if text.lower().startswith("before") else ())
    first, *later = re.split(r"(?<=\w) (?:after|once)\b(?! that| which)", text, maxsplit=1)
    return content(" ".join([*later, first]))


def reordered(claim: str, parts: Sequence[str]) -> bool:
    """Two steps that the claim puts in a sequence come the other way round in the source."""
    match = re.match(r"(?i)(?:before) ([^,]*),(.*)", claim)
    if match:
        steps = [match[2], match[1]]
    elif len(after := re.split(r"(?<=\w) after\b(?! that| which| \d)", claim)) == 2:
        steps = after[::-1]
    else:
        steps = re.split(r"\b(?:then|before|followed by)\b", claim)
    # A verb that both steps use says nothing about their order.
    if len(steps) == 2 and set(content(steps[0])) & set(content(steps[1])[:1]) - {_MOVE}:
        return False
    if len(steps) < 2:
        return False
    order = [word for part in parts for word in _in_time_order(part)]
    for earlier, later in pairwise(set(content(step)) - {_MOVE} for step in steps):
        firsts = [min(at) for word in earlier - later if (at := _places(order, word))]
        lasts = [max(at) for word in later - earlier if (at := _places(order, word))]
        pairs = [a > b for a in firsts for b in lasts]
        if pairs and sum(pairs) > 0.6 * len(pairs):
            return True
    return False


def _places(order: list[str], word: str) -> list[int]:
    return [at for at, other in enumerate(order) if other == word]


def dropped_condition(claim: str, source: str, context: set[str]) -> bool:
    """The claim restates a sentence that holds only under a condition, which neither draft nor mail mentions."""
    if not (match := _IF.search(source)) or _HEDGE.search(claim):
        return False
    # Advice for a symptom ("If it will not start, restart it") does no harm without the symptom.
    if match.start() == 0 and not re.search(r"\b(?:can|may|will|is|are|must|gets?|we|you)\b", source[match.end() :]):
        return False
    result = set(content(source[: match.start()] + " " + source[match.end() :]))
    condition, words = set(content(match["what"])) - result - {"plan"}, set(content(claim))
    restated = len(words & result) >= max(2, 0.6 * min(len(words), len(result)))
    return restated and bool(condition) and len(condition & context) <= len(condition) / 2


def shuffled_step(claims: Sequence[str], parts: Sequence[str]) -> int | None:
    """The first of a run of copied steps that the source has before the step above it."""
    steps = [squash(part) for part in parts]
    places = [
        (index, steps.index(squash(claim)))
        for index, claim in enumerate(claims)
        if steps.count(squash(claim)) == 1 and re.match(r"(?:Click|Tap|Select|Enter|Open|Go|Choose|Press)\b", claim)
    ]
    return next((b for (a, was), (b, now) in combinations(places, 2) if b == a + 1 and 0 < was - now <= 3), None)
