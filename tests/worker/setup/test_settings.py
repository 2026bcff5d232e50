import pytest

from cases.errors import SettingsError
from worker.setup.settings_file import load_settings, validated


@pytest.fixture
def load(tmp_path):
    def load_from(content=b"", **variables):
        (tmp_path / "triage.toml").write_bytes(content)
        return load_settings({"TRIAGE_CONFIG": str(tmp_path / "triage.toml"), **variables})

    return load_from


def test_variables_win_and_the_files_paths_are_relative_to_it(load, tmp_path):
    settings = load(b'mode = "review"\nmodel = "a"\ndocs = "help"', TRIAGE_MODEL="b", TRIAGE_MODE="")
    assert (settings.mode, settings.model, settings.docs) == ("review", "b", tmp_path / "help")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_may_be_saved_as_windows_saves_it(load, encoding):
    assert load('name = "Café"\r\n'.encode(encoding)).name == "Café"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TRIAGE_MODE", "s3cret"),
        ("TRIAGE_MOD", "review"),
        ("TRIAGE_ADDRESS", "support"),
        ("TRIAGE_IMAP_URL", "http://me@host"),
        ("TRIAGE_IMAP_URL", "imaps://me:s3cret@host"),
        ("TRIAGE_SMTP_URL", "smtp://host:s3cret"),
        ("TRIAGE_REDIS_URL", "redis://:s3cret@host:port"),
        ("TRIAGE_OLLAMA_URL", "localhost:11434"),
        ("TRIAGE_MODEL", "hf:no-owner"),
        ("TRIAGE_POLL_SECONDS", "soon"),
        ("TRIAGE_HOLDS_OFF", "s3cret"),
        ("TRIAGE_HOLDS_OFF", "outage, security"),
        ("TRIAGE_OAUTH", "s3cret"),
        ("TRIAGE_OAUTH_TENANT", "common"),
        ("TRIAGE_OAUTH_URL", "http://login.example/s3cret"),
        ("TRIAGE_OAUTH_URL", "https://me:s3cret@login.example"),
        ("TRIAGE_OAUTH_KEY_FILE", '{"private_key": "s3cret"}'),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not_repeated(load, name, value):
    with pytest.raises(SettingsError, match=name) as error:
        load(**{name: value})
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(("content", "words"), [(b'mdoe = "x"', "Did you mean mode"), (b"\nmode = review", "line 2")])
def test_a_wrong_file_says_where(load, content, words):
    with pytest.raises(SettingsError, match=words):
        load(content)


@pytest.mark.parametrize("value", ['["data_loss", "upset"]', '"Data loss; UPSET"', '"data-loss upset,"'])
def test_holds_are_switched_off_by_name_however_it_is_typed(load, value):
    assert load(f"holds_off = {value}".encode()).holds_off == ("data_loss", "upset")


def test_a_user_name_may_be_an_address(load):
    server = load(TRIAGE_IMAP_URL="imaps://me@x.example@mail.example/Help%20Desk", TRIAGE_IMAP_PASSWORD="p").imap
    assert (server.user, server.host, server.port, server.folder) == ("me@x.example", "mail.example", 993, "Help Desk")


GMAIL = {"imap_url": "imaps://me@x.example@imap.gmail.com", "smtp_url": "smtps://me@x.example@smtp.gmail.com"}
LOOPBACK = {"imap_url": "imap://me@localhost", "smtp_url": "smtp://me@localhost"}
RELAY = {"smtp_url": "smtp://me@relay.example"}


@pytest.mark.parametrize(
    ("values", "limits", "we_file"),
    [
        (LOOPBACK, {}, True),
        (GMAIL, {86_400: 2000}, False),
        (GMAIL | {"sends_per_day": 7, "sends_per_minute": 2, "file_in_sent": True}, {60: 2, 86_400: 7}, True),
        (GMAIL | {"smtp_url": "smtps://other@gmail.com@smtp.gmail.com"}, {86_400: 500}, True),
        (GMAIL | {"smtp_url": "smtp://me@x.example@smtp-relay.gmail.com"}, {86_400: 10_000}, True),
        (GMAIL | RELAY | {"oauth": "google", "smtp_password": "p"}, {}, True),
        (LOOPBACK | {"oauth": "Microsoft"}, {60: 30, 86_400: 10_000}, False),
    ],
)
def test_pace_and_filing_follow_the_provider(values, limits, we_file):
    settings = validated(values)
    assert (settings.send_limits, settings.files_in_sent) == (limits, we_file)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (GMAIL | {"oauth": "google"}, "TRIAGE_OAUTH_KEY_FILE or TRIAGE_OAUTH_REFRESH_TOKEN"),
        (GMAIL | {"oauth": "google", "oauth_client_id": "a"}, "TRIAGE_OAUTH_CLIENT_SECRET, TRIAGE_OAUTH_REFRESH"),
        (GMAIL | {"oauth_client_id": "a"}, "TRIAGE_OAUTH is not set"),
        (GMAIL | {"oauth": "microsoft"}, "gets no token"),
        (RELAY | {"oauth": "google"}, "TRIAGE_SMTP_PASSWORD .* gets no token"),
        ({"oauth": "microsoft", "smtp_url": "smtp://smtp.office365.com"}, "names no user"),
        ({"oauth": "microsoft", "oauth_url": "http://127.0.0.1"}, "TRIAGE_OAUTH_URL"),
    ],
)
def test_an_incomplete_oauth_set_up_says_what_is_missing(values, words):
    with pytest.raises(SettingsError, match=words):
        _ = validated(values).smtp
