"""What the classifier sees of a mail: two embeddings for its topic, and its wording for what it wants."""

import re
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from backends.encoders.inference import E5, EMBEDDER, Vectors, embed
from basics.courtesies import without_greeting, without_signature
from basics.sentences import sentences
from cases.storage.examples import MAX_BODY, MAX_SUBJECT

Terms = tuple[NDArray[np.uint32], Vectors]  # sorted hashes, and a value for each

_TOKENS = 128  # people say what they want early, and time grows with length
_CHARACTERS = 1500

_PREFIX = re.compile(r"^(\s*(re|fwd?|aw):)+", re.I)
_PLEASANTRY = re.compile(r"^(i )?hope (you|this|all)\b[^.!?,\n]{0,40}\b(well|good|great|fine)[.!]\s+(?=\S)", re.I)
_WORD = re.compile(r"\w+(?:'\w+)?|[?!$€£]")

# Each joins phrases that mean the same, which a few hundred examples could not teach one by one.
_CUES = [
    re.compile(pattern)
    for pattern in (
        r"\?",
        r"\bhow (do|can|to|should|does|would|is|are)\b",
        r"(^|[.?!\n] ?)(what|where|which|when|who|why)\b",
        r"(^|[.?!\n] ?)(is|are|does|do|can i|should i|am i)\b",
        r"\b(question|wondering|curious|explain|understand|not sure|anyone|any (idea|help|advice)|help me)\b",
        r"\b(would be|it'd be|would (love|help|make|allow|save)|wish|nice to|great to)\b",
        r"\b(add|adding|support for|implement|allow|provide|enable|introduce|option|ability)\b",
        r"\b(suggest\w*|propos\w+|feature|request|consider|idea|enhance\w*|improve\w*)\b",
        r"\b((can|could|should) we|we (should|could|need)|should (be|have)|could be|let's|please (add|make))\b",
        r"\b(crash\w*|freez\w+|hangs?|stuck|glitch\w*|bugs?|buggy|broken|regression)\b",
        r"\b(errors?|fail\w*|throws?)\b|exception\b",
        r"\b(doesn't|does not|won't|isn't|is not|not working|no longer|stopped|cannot|can't|unable)\b",
        r"\b(wrong\w*|incorrect\w*|missing|instead of|overlap\w*|expected|reproduce|fix)\b",
        r"\b(charg\w+|refund\w*|fees?|bill(ed|ing|s)?|invoices?|money|paid|payments?|statement|debit\w*)\b",
        r"\b(urgent\w*|asap|immediately|emergency|right (now|away)|deadline|outage|locked out|production)\b",
    )
]


def gist(subject: str, body: str) -> str:
    """Without greeting and signature, which would drown a short message."""
    subject = _PREFIX.sub("", subject.strip()[:MAX_SUBJECT]).strip()
    body = body.strip()[:MAX_BODY].replace("\r\n", "\n")
    body = without_signature(_PLEASANTRY.sub("", without_greeting(body) or body))
    return f"{subject}\n{body}".strip().replace("’", "'").encode(errors="replace").decode()


def meaning(text: str) -> NDArray[np.float16]:
    """One row an encoder. Rounded as it is stored, so that a stored vector trains the same model as a fresh one."""
    rows = [embed([text], EMBEDDER, _TOKENS)[0], embed([f"query: {text}"], E5, _TOKENS)[0]]
    return np.array(rows, np.float16)


def centred(meanings: NDArray[np.float16], centre: Vectors) -> Vectors:
    """E5's vectors all point much the same way. Without their common part, both encoders count alike."""
    moved = meanings.astype(np.float32) - centre
    moved /= np.linalg.norm(moved, axis=-1, keepdims=True)
    return moved.reshape(*moved.shape[:-2], -1)


def wording(text: str) -> Terms:
    """Words and pairs of words, the same for the opening alone, pieces of words, and cues."""
    text = text[:_CHARACTERS].lower()
    opening = next(iter(sentences(text.partition("\n")[0])), "")
    padded = [f" {word} " for word in text.split()]
    groups = {
        "word": _grams(text),
        "opening": _grams(opening),
        "piece": {word[at : at + size] for word in padded for size in (3, 4, 5) for at in range(len(word) - size + 1)},
    }
    values = {_hash(name, term): len(terms) ** -0.5 for name, terms in groups.items() for term in terms}
    for name, part in (("cue", text), ("opening cue", opening)):
        values |= {_hash(name, str(number)): 0.35 for number, cue in enumerate(_CUES) if cue.search(part)}
    values[_hash("constant", "")] = 0.8
    hashes = sorted(values)
    return np.array(hashes, np.uint32), np.array([values[term] for term in hashes], np.float32)


def _grams(text: str) -> set[str]:
    words = ["^", *_WORD.findall(text), "^"]
    return {*words, *map(" ".join, pairwise(words))}


def _hash(group: str, term: str) -> int:
    return crc32(f"{group}:{term}".encode())
