"""What can be checked where the draft or its sources are not in English: form, links, contacts and numbers."""

import re
import unicodedata
from collections.abc import Iterator

from judgement.draft_check.facts import fact_faults
from judgement.draft_check.form import form_faults
from judgement.draft_check.numbers import quantities
from judgement.draft_check.text import ADDRESS, LINK, parts_of, without_links

# Thai, Chinese, Japanese and Korean put no space between a link or a number and the next word.
_UNSPACED = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af،؟।"
_JOINT = re.compile(rf"(?<=[!-~])(?=[{_UNSPACED}])|(?<=[{_UNSPACED}])(?=[A-Za-z0-9])")
_NUMBER = re.compile(r"(?P<grouped>\d{1,3}(?:[,.' ]\d{3})+(?!\d))(?P<rest>[.,]\d+)?|\d+(?:[.,]\d+)*")
_OPEN_END = tuple(",:;(、،")


def faults_in_any_language(draft: str, mail: str, known: str, ticket: str | None, language: str) -> dict[str, str]:
    faults = form_faults(draft, mail, known, language)
    if language != "en":  # that rule knows how English sentences end
        faults.pop("cut_off", None)
        faults |= {"cut_off": draft.strip().split("\n")[-1]} if draft.rstrip().endswith(_OPEN_END) else {}
    draft, known = _spaced(draft), _spaced(known)
    contacts = [*ADDRESS.findall(draft), *LINK.findall(ADDRESS.sub(" ", draft))]
    faults |= fact_faults(contacts, "", known, ticket)
    # Units and months are words, which differ, so only the digits are compared.
    facts = without_links(f"{known}\n{ticket or ''}")
    given = {value for _, value in _numbers(facts)} | {found.value for found in quantities(facts)}
    for part in parts_of(without_links(draft)):
        for written, value in _numbers(part):
            if value not in given:
                faults.setdefault("invented_number", written)
    return faults


def _spaced(text: str) -> str:
    """Also with narrow letters and Western digits."""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    return _JOINT.sub(" ", text.replace("٫", ".").replace("٬", ","))


def _numbers(text: str) -> Iterator[tuple[str, str]]:
    """Each as it is written, and in one spelling: 1.000,5 and 1,000.5 are the same."""
    for found in _NUMBER.finditer(text):
        digits = re.sub(r"\D", "", found["grouped"]) + (found["rest"] or "") if found["grouped"] else found[0]
        yield found[0], digits.replace(",", ".").removesuffix(".00").lstrip("0") or "0"
