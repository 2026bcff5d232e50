import re
from pathlib import Path

from cases.storage import keys
from cases.storage.keys import Kind

ROOT = Path(keys.__file__).parents[2]
PACKAGES = ("backends", "basics", "cases", "desk", "embedded", "graph", "judgement", "mail", "worker")


def test_no_key_is_named_anywhere_else():
    sources = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    naming = [path for path in sources if re.search(r"""["']triage:(?! )""", path.read_text())]
    assert naming == [Path(keys.__file__)]


def test_a_key_is_known_by_its_kind():
    assert keys.kind_of(keys.case("ab12")) is Kind.OF_CASE
    assert keys.kind_of(keys.limit("login:ab12")) is Kind.PASSING
    assert keys.kind_of(keys.limit("automatic")) is Kind.KEPT
    assert keys.kind_of("triage:from-a-plug-in") is Kind.KEPT
