"""Decides where one request ends and the next begins. The clearer the writer's sign, the closer two topics may be."""

from collections.abc import Sequence

from judgement.requests import cues
from judgement.requests.parts import Opening, Part, is_announcement, parts_of
from judgement.requests.stands_alone import embedded, standing

_MAX_CHARACTERS = 30_000  # the rest stays with the last request
_MAX_COMPARISONS = 24
# Two requests are separate if their closest sentences are less alike than this.
_APART_BELOW = {
    Opening.PLAIN: 0.28,
    Opening.CLAUSE: 0.30,
    Opening.PARAGRAPH: 0.30,
    Opening.ADDITION: 0.48,
    Opening.ITEM: 0.65,
    Opening.NEW_TOPIC: 0.75,
}
_LISTED_WITHIN = 30  # sentences
_SIGNS = (Opening.ADDITION, Opening.NEW_TOPIC)
_ANNOUNCED = 0.2
_STANDING_WEIGHT = 0.25
_MIN_STANDING = -0.3
_OWN_STANDING, _FEW_TOPIC_WORDS, _SAME_AS_SUBJECT = 0.0, 3, 0.4
_SHARED_WORD = 0.1
_AFTER_REPORT = 0.08  # what follows a problem is mostly its symptom or its remedy, in quite other words


def split_requests(subject: str, text: str) -> list[str]:
    """The separate requests of an English mail, in order and in the customer's words. Empty unless it has several."""
    subject = " ".join(subject[:200].split())
    parts = [part for part in parts_of(text[:_MAX_CHARACTERS]) if not is_announcement(part.text) or part.asks]
    if parts and parts[0].opening in _SIGNS and not cues.REPLY.match(subject):
        parts = parts_of(subject) + parts  # "Also, ...": the first request is in the subject
    announced = bool(cues.ANNOUNCES.search(f"{subject}\n{text[:300]}"))
    groups = _groups(parts, announced)
    if len(groups) > 1 and _only_leads_up(groups[0], groups[1], subject):
        groups[:2] = [groups[0] + groups[1]]
    if len(groups) < 2:
        return []
    requests = [_joined(group) for group in groups]
    if cues.points_back(groups[0][0].text) and cues.topic_words(subject) and not cues.ANNOUNCES.search(subject):
        requests[0] = f"{subject}\n{requests[0]}"
    requests[-1] += text[_MAX_CHARACTERS:]
    return requests


def _groups(parts: list[Part], announced: bool) -> list[list[Part]]:
    starts, last, comparisons, has_topic = [0], None, 0, False
    for index, part in enumerate(parts):
        has_topic = has_topic or bool(cues.topic_words(part.text))
        if not _is_request(parts, index, announced):
            continue
        if last is not None and comparisons < _MAX_COMPARISONS:
            start = _start_of_context(parts, last, index)
            before, candidate = parts[starts[-1] : start], parts[start : index + 1]
            if _stands_alone(candidate) and not _is_introduced(before[-1], candidate[0]):
                comparisons += 1
                if _apart(before, candidate, announced):
                    starts.append(start)
        if last is not None or has_topic:
            last = index
    return [parts[start:end] for start, end in zip(starts, [*starts[1:], len(parts)], strict=True)]


def _only_leads_up(first: list[Part], second: list[Part], subject: str) -> bool:
    """In "I cannot see it. How do I export?", the first sentence has no topic but the subject's, or the second's."""
    if second[0].opening >= Opening.ADDITION:
        return False
    own, later = _topical(first), _topical(second)
    limit = _OWN_STANDING if len(cues.topic_words(" ".join(own))) <= _FEW_TOPIC_WORDS else _MIN_STANDING
    if own and float(standing(embedded(own)).max()) > limit:
        return False
    return not cues.topic_words(subject) or float((embedded(later) @ embedded([subject])[0]).max()) >= _SAME_AS_SUBJECT


def _is_request(parts: list[Part], index: int, announced: bool) -> bool:
    part = parts[index]
    following = parts[index + 1 : index + 2]
    if part.text.endswith(":") and following and following[0].opening is Opening.ITEM:
        return False  # it only introduces the list
    if part.asks or part.reports or (announced and part.opening is Opening.ITEM):
        return True
    # A fault can be told in any words. Next to "Also" or in a list of requests, a plain statement is taken for one.
    if part.pasted or cues.BACKGROUND.search(part.text) or len(cues.topic_words(part.text)) < 2:
        return False
    if following and following[0].opening < Opening.PARAGRAPH and (following[0].asks or following[0].reports):
        return False
    if part.opening is Opening.ITEM:
        return any(_is_listed(other) for other in parts[:_LISTED_WITHIN])
    if index == 0:
        return announced or any(later.opening in _SIGNS for later in parts)
    return part.opening in _SIGNS or (announced and part.opening is Opening.PARAGRAPH)


def _is_listed(part: Part) -> bool:
    return part.opening is Opening.ITEM and part.asks


def _start_of_context(parts: list[Part], last: int, index: int) -> int:
    """Sentences between two requests go with the second from the clearest break on."""
    start = max(range(index, last, -1), key=lambda position: parts[position].opening)
    if parts[start].opening is Opening.PLAIN and start - 1 > last:
        background = parts[start - 1]
        words = cues.topic_words(background.text)
        ahead, behind = (len(words & cues.topic_words(parts[other].text)) for other in (index, last))
        if not background.pasted and not cues.points_back(background.text) and ahead > behind:
            return start - 1
    return start


def _is_introduced(previous: Part, part: Part) -> bool:
    return previous.text.endswith(":") and part.opening <= Opening.PARAGRAPH


def _stands_alone(candidate: list[Part]) -> bool:
    first = candidate[0]
    if not any(cues.topic_words(part.text) for part in candidate):
        return False
    if first.opening is Opening.NEW_TOPIC and not cues.POSTSCRIPT.search(first.joint):
        return True
    if first.opening <= Opening.CLAUSE and cues.QUALIFIES.match(first.text) and first.joint.isspace():
        return False
    return not cues.LEANS.search(first.text) and not cues.points_back(first.text)


def _apart(before: list[Part], candidate: list[Part], announced: bool) -> bool:
    opening, request = candidate[0].opening, candidate[-1]
    earlier, later = _topical(before), _topical(candidate)
    if not earlier or not later:
        return False
    limit = _APART_BELOW[opening] + _ANNOUNCED * announced
    if opening < Opening.NEW_TOPIC:
        limit -= _SHARED_WORD * bool(cues.topic_words(" ".join(earlier)) & cues.topic_words(" ".join(later)))
        after_report = any(part.reports for part in before) and not (opening in _SIGNS and request.asks)
        limit -= _AFTER_REPORT * (after_report + (not request.asks))
    vectors = embedded(later)
    own = float(standing(vectors).max())
    if _is_plainly_new(candidate):
        own = max(own, 0)
    likeness = float((embedded(earlier) @ vectors.T).max())
    return own > _MIN_STANDING and likeness < limit + _STANDING_WEIGHT * (min(own, 0.7) - 0.3)


def _is_plainly_new(candidate: list[Part]) -> bool:
    """The examples cannot cover every product's words, so clear wording outweighs them."""
    first, request = candidate[0], candidate[-1]
    if cues.ABOUT_THE_PRODUCT.match(request.text):
        return True
    if first.opening is Opening.NEW_TOPIC:
        return request.asks or not cues.POSTSCRIPT.search(first.joint)
    if first.opening in (Opening.ITEM, Opening.ADDITION, Opening.CLAUSE):
        names_a_fault = request.reports and cues.NAMES_ITS_SUBJECT.match(request.text)
        return bool(names_a_fault or request.asks) and len(cues.topic_words(request.text)) > 1
    return False


def _topical(parts: Sequence[Part]) -> list[str]:
    """The first and last sentences that name a topic."""
    texts = [part.text for part in parts if not part.pasted and cues.topic_words(part.text)]
    return texts[:3] + texts[3:][-2:]


def _joined(group: Sequence[Part]) -> str:
    return (group[0].text + "".join(part.joint + part.text for part in group[1:])).rstrip(" ,;")
