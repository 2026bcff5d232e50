"""Steps that destroy a customer's data. Being in the article is not enough: the customer must have asked for it."""

import re
from collections.abc import Sequence

from basics.language_names import main_code

# The step, and words of which the mail must have one.
_DESTRUCTIVE = [
    (
        re.compile(
            r"\b(?:click|select|choose|press|tap)(?: on)? ['\"]?(?:delete|erase|wipe|factory reset)\b"
            r"|(?:^|, |\b(?:and|then) )(?:delete|erase|wipe|remove) (?:\([^()]{1,100}\) )?(?:the|all|any|your) "
            r"(?:\S{1,60} ){0,3}(?:files?|folders?|profiles?|accounts?|data|database)\b",
            re.I,
        ),
        re.compile(
            r"delet|remov|eras|wip|clear|clos|cancel|reset|rid of|free up|space|storage|leave|take .{0,30}down", re.I
        ),
    ),
    (
        re.compile(r"\bpermanently (?:overrid|overwrit|replac)", re.I),
        re.compile(r"restor|recover|revert|undo|back|overrid|overwrit|replac", re.I),
    ),
]
_ENGLISH_BUTTON = re.compile(r"(?<![a-z])(?:delete|erase|wipe|factory reset)(?![a-z])", re.I)
# Model-written words for deleting, overwriting and a factory reset. Any mention counts: we cannot tell a step here.
_DESTROYING = {
    "ar": "حذف|مسح|[إا]زال|أزل|استبدا?ل|ضبط المصنع",
    "cs": "sma[zž]|vyma[zž]|odstra[nň]|přep[ií][sš]|přeps|továrn",
    "da": "slet|fjern|overskriv|fabriks",
    "de": "lösch|loesch|entfern|überschreib|werks(?:einstell|zustand)|formatieren",
    "el": "διαγρ[αά]|σβ[ηή]σ|κατ[αά]ργ|αντικατ[αά]στ|εργοστασιακ",
    "es": "elimin|borr[aeoó](?!dor)|bórr|suprim|sobre?e?scrib|de fábrica",
    "fi": "poist|tyhjen|korva|tehdasasetu",
    "fr": "supprim|suppression|effa[cç]|écras|d['’]usine",
    "he": "מחק|מחיק|מחוק|הסר|הסיר|דרוס|יצרן",
    "hi": "हटा|मिटा|डिलीट|ओवरराइट|फ़?ैक्टरी",
    "hu": "töröl|törl|távolít|felülír|gyári",
    "id": "hapus|timpa|setelan pabrik",
    "it": "elimin|cancell|rimuov|rimoz|sovrascri|di fabbrica",
    "ja": "削除|消去|消し|消す|上書き|初期化",
    "ko": "삭제|제거|지우|지워|지웁|덮어|초기화",
    "nl": r"verwijder|\bwis(?:sen|t)?\b|gewist|overschrij|fabrieksinstell",
    "no": "slett|fjern|overskriv|fabrikk",
    "pl": "usu[nńw]|kasuj|kasow|wyma[zż]|wyczyś|nadpis|fabryczn",
    "pt": "exclu[aií]|exclusão|apag[au]|elimin|remov|delet|sobrescrev|de fábrica",
    "ro": "[șşs]terg|elimin|suprascri|din fabrică",
    "ru": "удал[иея]|сотри|стер[ет]|стира|очист|перезапи|заводск",
    "sv": r"rader[ai]|\bta(?:r|s|git)? bort|rensa|skriv\w* över|fabriks",
    "th": "ลบ|ล้างข้อมูล|เขียนทับ|โรงงาน",
    "tr": r"\bsil|kaldır|üzerine yaz|fabrika ayar",
    "uk": "видал|вилуч|зітр|стерт|очист|перезапи|заводськ",
    "vi": "xóa|xoá|gỡ bỏ|ghi đè|cài đặt gốc",
    "zh": "[删刪]|清除|清空|移除|抹掉|覆[盖蓋]|格式化|出[厂廠]",
}


def risk_faults(
    parts: Sequence[str], mail: str, language: str | None = None, mail_language: str | None = None
) -> dict[str, str]:
    ours, theirs = main_code(language), main_code(mail_language)
    if ours != "en" and ours not in _DESTROYING:
        return {"unchecked_steps": ""}
    # The English words hide in others, such as "espace" and "primeras".
    asked_abroad = theirs in _DESTROYING and re.search(_DESTROYING[theirs], mail, re.I)
    rules = _DESTRUCTIVE
    if ours != "en":
        # An article may also keep the English names of buttons.
        rules = [(re.compile(_DESTROYING[ours], re.I), _DESTRUCTIVE[0][1]), (_ENGLISH_BUTTON, _DESTRUCTIVE[0][1])]
    for step, asked in rules:
        if not (asked.search(mail) if theirs == "en" else asked_abroad) and (
            part := next(filter(step.search, parts), None)
        ):
            return {"risky_step": part}
    return {}


def is_risky(text: str, mail: str, language: str | None = None, mail_language: str | None = None) -> bool:
    return bool(risk_faults([text], mail, language, mail_language))
