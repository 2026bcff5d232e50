"""Finds text in a language other than English, the only one that the classifier is known to handle."""

from collections.abc import Sequence

from backends.language import detect_language

_UNKNOWN = "und"  # the ISO 639 code for "undetermined"


def foreign_language(pieces: Sequence[str]) -> str | None:
    """The code of the first piece that is not in English."""
    for piece in pieces:
        code = detect_language(piece)
        if code is None and _is_in_another_script(piece):
            return _UNKNOWN
        if code not in (None, "en") and not _could_be_a_name(piece, pieces[0]):
            return code
    return None


def is_names(block: str) -> bool:
    """A signature's names and streets would sway the language of a short mail."""
    return not block.isupper() and all(word[0].isupper() for word in block.split() if word[0].isalpha())


def _is_in_another_script(piece: str) -> bool:
    return sum(letter.isalpha() and letter > "\u036f" for letter in piece) > max(len(piece) // 2, 12)


def _could_be_a_name(piece: str, whole: str) -> bool:
    """A name or a greeting in the writer's own language does not make an English mail foreign."""
    return len(piece.encode()) < 30 and len(piece.split()) < 5 and detect_language(whole) == "en"
