import json

import pytest
from typer.testing import CliRunner

from cases.errors import TriageError
from desk.commands import mail_files
from mail.reading.files import read_mail_file

MAIL = b"From: maya@customer.example\nSubject: Export\n\nHow do I export?\n"
SEPARATOR = b"From maya@customer.example Mon May  4 10:02:00 2026\n"


@pytest.mark.parametrize("data", [MAIL, b"\xef\xbb\xbf" + MAIL, SEPARATOR + MAIL, MAIL.decode().encode("utf-16")])
def test_one_mail(tmp_path, data):
    (path := tmp_path / "mail").write_bytes(data)
    assert list(read_mail_file(path)) == [MAIL]


def test_an_mbox_splits_only_at_separators(tmp_path):
    (path := tmp_path / "mbox").write_bytes(SEPARATOR + MAIL + b"\nFrom here on\n>From there\n" + SEPARATOR + MAIL)
    assert list(read_mail_file(path)) == [MAIL + b"\nFrom here on\nFrom there\n", MAIL]


@pytest.mark.parametrize(("data", "words"), [(b"\n", "is empty"), (b"\xd0\xcf\x11\xe0", "Outlook"), (None, "Cannot")])
def test_errors_name_the_cause(tmp_path, data, words):
    if data:
        (tmp_path / "mail").write_bytes(data)
    with pytest.raises(TriageError, match=words):
        list(read_mail_file(tmp_path / "mail"))


def test_parse_needs_no_settings_and_goes_on_after_a_bad_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    (tmp_path / "mbox").write_bytes((SEPARATOR + MAIL) * 2)
    result = CliRunner().invoke(mail_files.app, ["parse", "--json", "empty", "mbox"])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["file"], row["automated"], row["text"]) for row in rows] == [("mbox", False, "How do I export?")] * 2
    assert (result.exit_code, result.stderr) == (1, "empty is empty.\n")
    assert "How do I export?" in CliRunner().invoke(mail_files.app, ["parse", "mbox"]).stdout
