"""Languages' codes, names and directions, from Unicode's data. English alone does not load it."""

import re
import unicodedata
from difflib import get_close_matches
from functools import cache

# The codes that mail is given, where a language has two.
_USUAL = {"nb": "no", "nn": "no", "fil": "tl", "iw": "he", "in": "id"}
_ALSO_CALLED = {"mandarin": "zh", "farsi": "fa", "tagalog": "tl", "filipino": "tl", "bengali": "bn", "slovene": "sl"}
_LIKELY = "de fr es it pt nl pl sv da no fi cs ru uk tr ja zh ko"
_COUNTRIES = {"jp": "ja", "cn": "zh", "kr": "ko", "dk": "da", "cz": "cs", "gr": "el", "ua": "uk", "se": "sv"}


def main_code(language: str | None) -> str:
    """Without its region. Text whose language is not known counts as English."""
    code = re.split("[-_]", (language or "en").lower())[0]
    return _USUAL.get(code, code)


def code_of(typed: str) -> str:
    """Of a code, with or without a region, or of a name in English or in the language itself."""
    folded = _folded(typed)
    code = main_code(folded) if re.fullmatch(r"[a-z]{2,3}(?:[-_][a-z0-9]{2,4}){0,2}", folded) else ""
    if code in _english_names() and code not in _COUNTRIES:
        return code
    name = re.sub(r" ?\(.*\)$", "", folded)
    english = {_folded(name): code for code, name in _english_names().items()} | _ALSO_CALLED
    if name and (found := english.get(name) or _by_own_name(name)):
        return found
    close = _COUNTRIES.get(code) or next((english[near] for near in get_close_matches(name, english, 1, 0.75)), "")
    guess = f" Did you mean {close} ({name_of(close)})?" if close else ""
    raise ValueError(f"{typed[:40]!r} is not a language.{guess} Write codes or names, such as de, pt-BR, French")


def name_of(code: str, language: str = "en") -> str:
    """As that language calls it, or else as English does. Empty if it has no name."""
    from babel import Locale, localedata

    names = Locale.parse(language if localedata.exists(language) else "en").languages
    return str(names.get(code, "")) if code != "und" else ""


def is_right_to_left(code: str) -> bool:
    if code == "en":
        return False
    from babel import Locale, localedata

    return localedata.exists(code) and Locale.parse(code).text_direction == "rtl"


def _folded(name: str) -> str:
    letters = unicodedata.normalize("NFKD", " ".join(name.split()).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _english_names() -> dict[str, str]:
    from babel import Locale

    names = Locale("en").languages.items()
    return {code: name for code, name in names if len(code) == 2 and code not in _USUAL}


def _by_own_name(name: str) -> str:
    """Each language's data takes time to read, so the likelier ones come first."""
    from babel import localedata

    codes = filter(localedata.exists, dict.fromkeys([*_LIKELY.split(), *_english_names()]))
    return next((code for code in codes if _folded(name_of(code, code)) == name), "")
