"""Every Python name of every release still imports, and takes the arguments that it took."""

import inspect
import json
import re
from importlib import import_module
from operator import attrgetter

import pytest

from basics.old_paths import MODULES, NAMES
from tests.support.basics import ROOT

RELEASED = json.loads((ROOT / "tests/fixtures/released-names.json").read_text())


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_imports_and_takes_its_arguments(module):
    for name, arguments in RELEASED[module].items():
        found = attrgetter(name)(import_module(module))
        if arguments is None:
            continue
        by_place = [argument for argument in arguments if not argument.startswith("*")]
        by_name = {argument[1:]: None for argument in arguments if argument.startswith("*")}
        signature = inspect.signature(found)
        own = ["self"] * ("self" in signature.parameters)
        bound = signature.bind(*own, *by_place, **by_name).arguments
        assert [argument for argument in by_place if bound.get(argument) != argument] == [], name


def test_an_old_path_is_the_new_module_itself():
    assert import_module("cases.store") is import_module("cases.storage.store")
    assert import_module("graph.sensitive.words") is import_module("judgement.holds.words")
    with pytest.raises(ModuleNotFoundError):
        import_module("graph.sensitive.nothing")


def test_our_own_code_uses_no_old_path():
    gone = [old for old, new in MODULES.items() if not new.startswith(f"{old}.")]
    patterns = [rf"(from|import) {re.escape(old)}\b" for old in gone]
    patterns += [rf"from {re.escape(old)} import .*\b{name}\b" for old, names in NAMES.items() for name in names]
    old_import = re.compile(rf"^\s*({'|'.join(patterns)})", re.MULTILINE)
    assert not [path for path in ROOT.glob("[a-z]*/**/*.py") if old_import.search(path.read_text())]
