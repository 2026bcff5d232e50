"""Greetings and sign-offs, which say nothing about what a mail asks."""

import re

HELLO = r"(?i:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|hallo|guten tag|bonjour|hola|olá|ciao)"
# Unlike "thanks" or "best", these are a sign-off wherever they stand before a comma.
REGARDS = r"(?i:(?:with )?(?:(?:best|kind|kindest|warm|warmest|many) )?regards|(?:yours )?sincerely)"
GOODBYE = (
    rf"(?i:(?:thanks (?:and|&) )?{REGARDS}|(?:with )?(?:(?:best|kind|warm|warmest) )?wishes|(?:all the )?best|cheers"
    r"|(?:with )?(?:(?:many|best|warm|warmest) )?thank(?:s| you)?"
    r"(?: (?:a lot|so much|very much|again|in advance)){0,3}|thx|warmly|take care"
    r"|(?:yours )?(?:truly|faithfully)|yours|(?:viele|beste) grüße|mit freundlichen grüßen|cordialement|saludos"
    r"|un saludo|atentamente)"
)

_TITLE = r"(?:mrs?|ms|dr)\."
_ANY_WORD = r"(?!(?:i|we|my|how|why|what|where|when|who|can|could|is|are|do|does)\b|-)[^\s,.!?:–—]{1,30}"
_NAME = r"(?!i\b)(?:(?-i:[A-ZÀ-Þ])[\w/'-]{0,30}|sir|madam|team|support|there|all|everyone)\b"
# A comma shows where the greeting ends. Without one only a name belongs to it: "Hello calendar is broken."
_GREETING = re.compile(
    rf"{HELLO}\b(?!-)(?:(?: (?:{_TITLE}|{_ANY_WORD})){{0,3}}(?: ?[,!:–—]+| -+)"
    rf"|(?: (?:{_TITLE}|{_NAME})){{0,5}} ?(?:[.,!]+|$)| (?:sir|madam|team|support|there)\b)?\s*",
    re.I | re.M,
)
_SIGN_OFF = re.compile(
    rf"(?:{GOODBYE}(?: for (?:your|the|any) \w+)?|\w+ regards|--|sent from my \w+(?: {_NAME}| \d+| \w*phone){{0,4}})"
    rf"(?:[,.! ]*|, \w+(?: {_NAME}){{0,2}}[.!]?)",
    re.I,
)
_SIGNATURE_LINES, _SIGNATURE_WIDTH = 6, 60


def without_greeting(text: str) -> str:
    greeting = _GREETING.match(text)
    return text[greeting.end() :] if greeting else text


def is_sign_off(line: str) -> bool:
    return _SIGN_OFF.fullmatch(line.strip()) is not None


def without_signature(text: str) -> str:
    """Without the sign-off and the few short lines under it. If more follows, or a question, all of it stays."""
    lines = text.split("\n")
    for place in range(max(len(lines) - _SIGNATURE_LINES - 1, 1), len(lines)):
        below = lines[place + 1 :]
        if is_sign_off(lines[place]) and all(len(line) <= _SIGNATURE_WIDTH and "?" not in line for line in below):
            return "\n".join(lines[:place])
    return text
