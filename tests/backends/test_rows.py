import pytest

from backends.rows import read_rows
from cases.errors import SettingsError

CLEAN = 'subject,body\nCafé,"One, two\n\nand ""three"""\nBill,Où est ma facture?\n'


@pytest.fixture
def rows(tmp_path):
    def read(content):
        (path := tmp_path / "rows.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(row.text("subject"), row.text("body")) for row in read_rows(path, "subject", "body")]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        'Export, May\n\n Subject ;BODY:\nCafé; "One, two\n\nand ""three"""\n;\nSubject;Body\nBill;Où est ma facture?;',
    ],
)
def test_rows_are_read_as_spreadsheets_save_them(rows, content):
    assert rows(content) == [("Café", 'One, two\n\nand "three"'), ("Bill", "Où est ma facture?")]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (CLEAN + 'Help,"never closed\n', "line 6 .* quotation marks"),
        (CLEAN + "Help,one, two\n", "line 6 has more cells"),
        ("subject,body,Body\na,b,c\n", "two columns called body"),
        ("a,b\n", "no header row"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(rows, content, why):
    with pytest.raises(SettingsError, match=why):
        rows(content)


@pytest.mark.parametrize("name", ["Zoë", "Þór", "Søren", "Niccolò", "Åsa", "O’Brien", "5 €"])
def test_a_lone_accent_from_windows_is_not_taken_for_another_script(rows, name):
    assert rows(f"subject,body\nHello,{name}\n".encode("cp1252")) == [("Hello", name)]
