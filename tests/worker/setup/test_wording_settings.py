import pytest

from cases.errors import SettingsError
from judgement.answering.voice import ENGLISH, shipped
from worker.setup.settings_file import load_settings, validated

BILLING = '[mailboxes.billing]\naddress = "billing@a.example"\n'


@pytest.fixture
def load(tmp_path):
    def load(text="", **variables):
        (path := tmp_path / "triage.toml").write_text(text, encoding="utf-8")
        return load_settings({"TRIAGE_CONFIG": str(path), **variables})

    return load


@pytest.mark.parametrize("given", ["de pt ja", "DE, pt-BR; Japanese", ["Deutsch", "pt_br", "日本語", "English", "de"]])
def test_languages_are_codes_or_names(given):
    assert validated({"languages": given}).languages == ("de", "pt", "ja")


def test_a_shipped_text_never_replaces_the_teams_own_or_one_that_is_off(load):
    voice = load('signature = "Ann, Acme"\nautomatic_notice = ""\n[texts.en]\nread_more = ""\ngreeting = "Hi,"').voice
    german = voice.speaking("de")
    assert (german.signature, german.automatic_notice, german.read_more, german.receipt) == ("Ann, Acme", "", "", "")
    assert (german.greeting, voice.speaking("en").greeting) == ("Guten Tag {name},", "Hi,")


def test_the_standard_receipt_is_translated(load):
    voice = load("receipt = true").voice
    assert [voice.speaking(code).receipt for code in ("en", "fr")] == [ENGLISH.receipt, shipped("fr")["receipt"]]


def test_variables_and_mailboxes_change_single_texts(load):
    settings = load(
        '[texts.German]\nSignature = "Acme"\ngreeting = "Moin,"\nread-more = "Hier: {link}"\n'
        f'{BILLING}signature = "Bo"',
        TRIAGE_TEXTS__DE__GREETING="Servus,",
        TRIAGE_MAILBOXES__BILLING__TEXTS__PT_BR__GREETING="Oi,",
    )
    for each in (settings, validated(settings.revealed())):
        first, billing = (box.voice for box in each.each_mailbox())
        german = first.speaking("de")
        assert (german.greeting, german.signature, german.read_more) == ("Servus,", "Acme", "Hier: {link}")
        assert billing.speaking("de") == german._replace(signature="Bo")
        assert [voice.speaking("pt").greeting for voice in (first, billing)] == ["Olá {name},", "Oi,"]


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ('languages = "jp"', {}, r"Did you mean ja \(Japanese\)"),
        ('[texts.Germn]\ngreeting = "x"', {}, "Did you mean de"),
        ('[texts]\ngreeting = "x"', {}, r"such as \[texts.de\]"),
        ('[texts.de]\nsignatur = "x"', {}, "Did you mean signature"),
        ('[texts.de]\nmode = "review"', {}, "Other settings go above"),
        ('[texts.de]\ngreeting = "Hallo {Vorname},"', {}, "It may have {name}"),
        ('[texts.de]\nread_more = "Mehr"', {}, "must have {link}"),
        ("[texts.de]\nsignature = 3", {}, "text in quotes"),
        ('[texts.de]\nfixed_notice = " "', {}, "cannot be empty"),
        ('[texts.en]\nsignature = "x"', {}, "setting of its own"),
        ("[texts.pt]\n[texts.pt-BR]", {}, "two tables for pt"),
        (f'{BILLING}[mailboxes.billing.texts.xx]\ngreeting = "x"', {}, r"texts in \[mailboxes.billing\] is wrong"),
        ("", {"TRIAGE_TEXTS_DE_SIGNATURE": "x"}, "TRIAGE_TEXTS__DE__SIGNATURE"),
        ("", {"TRIAGE_TEXTS__DE": "x"}, "TRIAGE_TEXTS__DE__SIGNATURE"),
    ],
)
def test_a_slip_is_named_with_its_remedy(load, text, variables, message):
    with pytest.raises(SettingsError, match=message):
        load(text, **variables)
