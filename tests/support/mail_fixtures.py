"""The awkward mails in tests/fixtures/mail."""

import pytest

from tests.support.basics import ROOT

_FOLDER = ROOT / "tests/fixtures/mail"


def saved_mail(name):
    return (_FOLDER / f"{name}.eml").read_bytes()


def each_mail_in(folder):
    """Runs a test once for each mail, which it gets as `raw`."""
    paths = sorted((_FOLDER / folder).glob("*.eml"))
    assert paths, f"no mail in {folder}"
    return pytest.mark.parametrize("raw", [pytest.param(path.read_bytes(), id=path.stem) for path in paths])
