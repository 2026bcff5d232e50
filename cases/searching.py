"""What a search looks through, and when a case fits it."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

from cases.facets import tickets_of
from cases.model import Case

_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "æ": "a", "œ": "o", "ł": "l", "đ": "d", "\u0131": "i", "_": " "})
# An English ending, or the e of "Mueller". A stemmer would cost more than all the rest of storing a mail.
_SPELLING = re.compile(r"(?=[eis])(?:(?<=[a-z]{3})(?:ings?|e[ds]?|(?<!s)s)\b|(?<=[aou])e(?=[b-df-hj-np-tv-z]))")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean: each sign counts as a word, so that any run is a phrase.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]")
_PART = re.compile(r'["“”„«»]([^"“”„«»]*)["“”„«»]?|([^\s"“”„«»]+)')
_NAME = re.compile(r"[\w.+-]+@[\w.-]*\w|[a-z]+-\d+|#\d+", re.ASCII)  # an address or a ticket
_START_OF_ID = re.compile("[0-9a-f]{4,10}")


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def words(text: str) -> list[str]:
    return _WORD.findall(_SPELLING.sub("", folded(text).translate(_PLAIN_LETTERS)))


def searched_texts(case: Case) -> list[str]:
    """No phrase runs from one into the next."""
    texts = [*tickets_of(case), case.customer_id, *(note.detail for note in case.notes)]
    for mail in case.mails:
        texts += [mail.sender, mail.sender_name, mail.customer, mail.reply_to, mail.subject, mail.text, mail.note]
        texts += [mail.forwarded_by, *mail.copies, *mail.attachments]
    return list(dict.fromkeys(filter(None, texts + [reply.text for reply in case.replies])))


@dataclass(frozen=True)
class Wanted:
    """One part of a search: a word, or words in a row, such as a quoted phrase or an address."""

    typed: str
    words: list[str]

    @classmethod
    def all_of(cls, search: str) -> list[Self]:
        parts = [folded(quoted or bare).strip() for quoted, bare in _PART.findall(search)]
        return [cls(part, found) for part in parts if (found := words(part))]

    @property
    def start_of_id(self) -> str:
        return self.typed if _START_OF_ID.fullmatch(self.typed) else ""

    def is_in(self, case: Case) -> bool:
        if self.start_of_id and case.id.startswith(self.start_of_id):
            return True
        texts, typed = searched_texts(case), re.escape(self.typed)
        begins_a_word = rf"(?<![a-z0-9]{typed})" if self.typed[0].isalnum() else ""  # #12 is in order#12 too
        as_typed = re.compile(rf"{typed}{begins_a_word}(?![a-z0-9])")
        if any(as_typed.search(folded(text)) for text in texts):  # far quicker than taking the texts apart
            return True
        row = f" {' '.join(self.words)} "
        return not _NAME.fullmatch(self.typed) and any(row in f" {' '.join(words(text))} " for text in texts)
