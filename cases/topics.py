"""A topic is earned for each language apart. In another than English, its name ends with that language."""

import re

from basics.language_names import main_code


def topic_in(name: str, language: str | None) -> str:
    return name if (code := main_code(language)) == "en" else f"{name} [{code}]"


def name_and_language(topic: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.+) \[([a-z]{2,3})\]", topic)
    return (found[1], found[2]) if found else (topic, "en")
