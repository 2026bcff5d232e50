"""Whether an article covers the action that is asked for. To an encoder, "import bookings" is "export bookings"."""

import re

# What a customer asks to do -> words of which an article about it has at least one.
_ACTIONS = {
    "import": "import|upload|migrat|transfer",
    "export": "export|download",
    "delete|remove|erase": "delet|remov|eras|clear|disconnect|uninstall|cancel|hid(?:e|ing)|trash|revok|deactivat",
    "disable|deactivate|turn off": "disabl|deactivat|turn|toggl|switch|stop|remov|uncheck",
    "disconnect|unlink": "disconnect|unlink|remov|unassign",
    "uninstall": "uninstall|remov|delet",
    "downgrade": "downgrad|chang|switch",
    "restore|recover|undo|undelete": "restor|recover|undo|revert|reset|back",
    "print": "print",
    "rename": "name",
    "merge|combine": "merg|combin",
    "duplicate|clone": "duplicat|clon|cop(?:y|ie)",
    "translate": "translat|language",
    "share": "shar|send|invit",
    "sync|synchronise|synchronize": "sync|connect",
}
_ASKS_TO = r"\b(?:(?:do|can|could|should) (?:i|we|you)|how to|(?:want|need|like|trying|way|possible) to) (?:\w+ly )?"
# How the words for some of them begin in other languages. The multilingual encoder confuses even single words.
_ABROAD = {
    "import": r"import(?!an)|impor\b|εισαγωγ|[иі]мпорт|içe aktar|インポート|取り?込|导入|匯入|가져오|นำเข้า|استيراد",
    "export": "e(?:x|k?s)por|εξαγωγ|[эе]кспорт|dışa aktar|エクスポート|导出|匯出|내보내|ส่งออก|تصدير",
    "delete|remove|erase": (
        r"lösch|entfern|supprim|effac|retirer|elimin|borr[aoe]|quitar|cancell|rimuov|remov|exclu[ií]|apag|verwijder"
        r"|radera|\bta bort|\bslet|\bfjern|\bpoist|\busu[nńw]|smaz|odstran|töröl|șterg|διαγρ|удал|видал|hapus|xóa"
        "|削除|消去|删除|刪除|移除|삭제|제거|حذف|हटा"
    ),
    "disable|deactivate|turn off": (
        "deaktiv|a(?:us|b)(?:zu)?schalt|d[eé]sac?tiv|disattiv|uit(?: te )?(?:schakel|zett)|wyłącz|отключ|вимкн"
        "|無効|オフに|禁用|停用|비활성"
    ),
    "restore|recover|undo|undelete": "wiederher|rückgängig|restaur(?!an)|terugzet|przywr|復元|恢复|還原|복원",
    "print": r"druck(?:e|t)|imprim|stamp[ao]|afdruk|drukow|печат|друк|印刷|打印|列印|인쇄",
    "rename": "umbenenn|renomm|renombr|renome|rinomin|hernoem|переимен|重命名",
    "merge|combine": "zusammen(?:zu)?führ|fusionn?[ae]r|samenvoeg|объедин|統合|合并|合併|병합",
}


def covers_action(question: str, article: str) -> bool:
    """True too when no action of the table is asked for. Of several, one is enough."""
    asked = [words for action, words in _ACTIONS.items() if re.search(rf"{_ASKS_TO}(?:{action})\b", question, re.I)]
    return not asked or any(re.search(rf"\b(?:re)?(?:{words})", article, re.I) for words in asked)


def covers_action_abroad(question: str, article: str, language: str) -> bool:
    """For a question in another language than English. `language` is the article's. Any mention counts as asking."""
    asked = [action for action, words in _ABROAD.items() if re.search(words, question, re.I)]
    covering = (rf"\b(?:re)?(?:{_ACTIONS[action]})" if language == "en" else _ABROAD[action] for action in asked)
    return not asked or any(re.search(words, article, re.I) for words in covering)
