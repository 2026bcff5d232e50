import json

import pytest

from cases.errors import SettingsError
from worker.setup.logs import secrets_of
from worker.setup.settings import Settings
from worker.setup.settings_file import load_settings

FIRST = """
address = "support@example.com"
aliases = ["help@example.com"]
imap_url = "imaps://support@imap.example.com"
imap_password = "first-secret"
docs = "help"
hold_phrases = ["audit"]
"""
BILLING = '[mailboxes.billing]\naddress = "billing@example.com"\nimap_url = "imaps://billing@imap.example.com"\n'


@pytest.fixture
def load(tmp_path):
    def load(tables, **variables):
        (tmp_path / "triage.toml").write_text(FIRST + tables)
        return load_settings({"TRIAGE_CONFIG": str(tmp_path / "triage.toml"), **variables})

    return load


def test_a_further_mailbox_inherits_what_it_leaves_out_but_not_the_aliases(load, tmp_path):
    first = load(BILLING + 'Mode = "Review"')
    billing = first.of_mailbox("billing")
    assert (first.mode, billing.mode, billing.aliases) == ("auto", "review", ())
    assert (billing.docs, billing.hold_phrases) == (tmp_path / "help", ("audit",))
    assert billing.ours.other_mailboxes == ("support@example.com", "help@example.com")
    assert first.chosen("Billing@Example.com").mailbox_name == "billing"
    assert billing.of_mailbox("main") == first


def test_an_empty_value_declines_what_would_be_inherited(load):
    billing = load(BILLING + 'docs = ""\nhold_phrases = []').of_mailbox("billing")
    assert (billing.docs, billing.hold_phrases, billing.sharing_articles) == (None, (), {"billing"})


def test_the_customer_endpoints_token_is_not_inherited_for_another_host(load):
    first = {"TRIAGE_CUSTOMERS_URL": "https://crm.example.com/lookup", "TRIAGE_CUSTOMERS_TOKEN": "secret"}
    with pytest.raises(SettingsError, match="no customers_token"):
        load(BILLING + 'customers_url = "https://crm.example.org/lookup"', **first)


def test_a_password_from_a_variable_reaches_the_workers_and_no_log(load):
    settings = load(BILLING.replace("billing]", "Old-Brand]"), TRIAGE_MAILBOXES__OLD_BRAND__IMAP_PASSWORD="own-secret")
    in_a_worker = Settings.model_validate(json.loads(json.dumps(settings.revealed())))
    assert in_a_worker.of_mailbox("old-brand").imap.password == "own-secret"
    assert "own-secret" in secrets_of(settings)
    assert "own-secret" not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    ("tables", "says"),
    [
        (BILLING + 'mode = "sometimes"', r"mode in \[mailboxes.billing\] is wrong"),
        (BILLING + 'signatur = "x"', "Did you mean signature"),
        (BILLING + "fast_workers = 2", "goes above the first"),
        (BILLING.replace("billing@example.com", "help@example.com"), "same address as the mailbox main"),
        ('[mailboxes.billing]\naddress = "billing@example.com"', "same imap_url as the mailbox main"),
        ('[mailboxes.billing]\nimap_url = "imaps://billing@imap.example.com"', "has no address"),
        (BILLING.replace("imap.example.com", "imap.example.org"), "not sent to another server"),
        (BILLING.replace("billing]", "main]"), "name of the top-level mailbox"),
        (BILLING.replace("billing]", '"a b"]'), "letters, digits"),
        (BILLING.replace("[mailboxes.billing]", "[[mailboxes]]"), "a table of its own"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(load, tables, says):
    with pytest.raises(SettingsError, match=says):
        load(tables)
