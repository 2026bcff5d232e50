"""Which language an article is in, and the stems of words in languages other than English."""

import re
from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]

from backends.language import detect_language

_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "es": "spanish",
    "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hr": "serbian", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "ms": "indonesian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
    "uk": "ukrainian",
}  # fmt: skip
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+(?:[._][^\W_]+)*")  # to \w, India's vowels are no letters
_CODE = re.compile(r"\d|[A-Z]{2}")
_SHORTEST, _LONGEST = 4, 60
_SHORT_WORDS = ("ar", "fa", "he", "vi")  # here the short ones tell as much as any
_WITHOUT_STEMMER = 6  # letters
_SAME_LANGUAGE = {"nb": "no", "nn": "no"}


def written_in(text: str, declared: str = "") -> str:
    """An ISO 639-1 code, or "". Themes declare English unasked, and pages await their translation in English."""
    declared, detected = re.split("[-_]", declared)[0], detect_language(text)
    language = detected if detected and (detected == "en" or declared in ("en", "")) else declared
    return _SAME_LANGUAGE.get(language, language)


def stems_in(text: str, language: str) -> list[str]:
    """In place of a list of common words for each language, short words are left out, but not "PDF" or "404"."""
    shortest = 1 if language in _SHORT_WORDS else _SHORTEST
    words = (word for word in _WORD.findall(text) if len(word) >= shortest or _CODE.search(word))
    return [_stem(word[:_LONGEST].lower(), language) for word in words]


@lru_cache(maxsize=8192)
def _stem(word: str, language: str) -> str:
    if (name := _STEMMERS.get(language)) in snowballstemmer.algorithms():
        return str(snowballstemmer.stemmer(name).stemWord(word))
    return word[:_WITHOUT_STEMMER] if word.isalpha() else word
