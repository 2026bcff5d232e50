"""XOAUTH2 through google-auth and msal, against Dovecot, an SMTP sink and a token endpoint on loopback."""

import json
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from types import SimpleNamespace

import pytest

from cases.errors import NeedsPerson, SettingsError, TimedOut, Transient
from desk.doctor import examine
from mail.transport import oauth
from mail.transport.imap_session import InboxError
from mail.transport.inbox import open_inbox
from mail.transport.outbox import SmtpOutbox
from tests.support.basics import make_mail
from tests.support.dovecot import Dovecot, oauth2_config
from tests.support.loopback import CLOSED_PORT
from tests.support.smtp_sink import OAuthSink
from tests.support.token_endpoint import CLIENT_SECRET, MAILBOX, REFRESH_TOKEN, TENANT, TokenEndpoint
from worker.setup.settings_file import validated

every_grant = pytest.mark.parametrize("grant", ["service account", "refresh token", "microsoft"])
both_libraries = pytest.mark.parametrize("grant", ["refresh token", "microsoft"])


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fails a test in which a library looks up any other host, and stops the look-up."""
    look_up, others = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            others.append(host)
            raise OSError(f"tests may not reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for name in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    yield
    assert others == []


@pytest.fixture(scope="module")
def servers(authority):
    certificate, tls = authority.issue_cert("127.0.0.1"), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(tls)
    with TokenEndpoint(certificate) as endpoint, tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Dovecot reads its file as another user
        config = oauth2_config(Path(folder), f"{endpoint.plain_url}/introspect")
        with Dovecot(certificate, config) as imap, OAuthSink(endpoint.owner, tls_context=tls) as smtp:
            yield SimpleNamespace(endpoint=endpoint, imap=imap, smtp=smtp)


@pytest.fixture
def endpoint(servers):
    servers.endpoint.reset()
    oauth.tokens_for.cache_clear()
    return servers.endpoint


@pytest.fixture
def grant():
    return "microsoft"


@pytest.fixture
def login(grant, servers, endpoint, ca_file, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(endpoint.key_file()))
    client = {"oauth_client_id": "app", "oauth_client_secret": CLIENT_SECRET}
    return {
        "imap_url": f"imaps://{MAILBOX}@127.0.0.1:{servers.imap.tls_port}/INBOX",
        "smtp_url": f"smtp://{MAILBOX}@127.0.0.1:{servers.smtp.port}",
        "ca_file": ca_file,
        "oauth": "microsoft" if grant == "microsoft" else "google",
        "oauth_url": endpoint.url if grant == "microsoft" else f"{endpoint.url}/token",
    } | {
        "service account": {"oauth_key_file": tmp_path / "key.json"},
        "refresh token": client | {"oauth_refresh_token": REFRESH_TOKEN},
        "microsoft": client | {"oauth_tenant": TENANT},
    }[grant]


def read(values):
    with open_inbox(validated(values).imap) as inbox:
        inbox.select()


def greet(values):
    SmtpOutbox(validated(values).smtp).check()


def later(monkeypatch, seconds):
    monkeypatch.setattr(oauth, "time", SimpleNamespace(time=lambda: time.time() + seconds))


@every_grant
def test_one_token_serves_imap_and_smtp_until_it_nears_its_end(login, endpoint, monkeypatch):
    monkeypatch.setenv("MSAL_FORCE_REGION", "westus")  # would send msal to another host
    read(login), greet(login), read(login)
    assert len(endpoint.issued) == 1
    later(monkeypatch, 3400)
    greet(login)
    assert len(endpoint.issued) == 2


@every_grant
@pytest.mark.parametrize("use", [read, greet])
def test_a_kept_token_that_the_server_rejects_is_replaced(login, endpoint, use):
    use(login)
    endpoint.valid.clear()
    use(login)
    assert len(endpoint.issued) == 2


def test_a_token_with_time_left_outlasts_a_failing_endpoint(login, endpoint, monkeypatch):
    greet(login)
    endpoint.answers = [(503, "down")] * 2
    later(monkeypatch, 3400)
    greet(login)
    later(monkeypatch, 3700)
    with pytest.raises(Transient, match="503"):
        greet(login)


def test_a_new_token_that_is_rejected_is_neither_replaced_nor_shown(login, endpoint):
    with pytest.raises(NeedsPerson, match="login: 535") as error:
        greet(login | {"smtp_url": login["smtp_url"].replace("support", "sales")})
    assert len(endpoint.issued) == 1 and not isinstance(error.value, Transient) and "t0ken" not in str(error.value)


@both_libraries
@pytest.mark.parametrize(
    ("answer", "passing"),
    [
        ((401, {"error": "invalid_client", "error_description": f"bad {CLIENT_SECRET}"}), False),
        ((429, {"error": "slow_down"}), True),
        ((503, "<html>down</html>"), True),
        ((200, "<html>t0ken</html>"), True),
        ((200, {"access_token": "t0ken\r\nQUIT", "expires_in": 60}), True),
    ],
)
def test_a_token_failure_becomes_our_own_error_without_secrets(login, endpoint, answer, passing):
    endpoint.answers = [answer] * 2
    with pytest.raises(InboxError, match="token request") as imap:
        read(login)
    with pytest.raises(NeedsPerson, match="token request") as smtp:
        greet(login)
    assert isinstance(smtp.value, Transient) == passing
    shown = "".join(traceback.format_exception(imap.value) + traceback.format_exception(smtp.value))
    assert "s3cret" not in shown and "t0ken" not in shown


@both_libraries
def test_a_silent_endpoint_is_given_up_on(login, endpoint, monkeypatch):
    monkeypatch.setattr(oauth, "TIMEOUT", 0.2)
    endpoint.silent = True
    with pytest.raises(TimedOut):
        greet(login)


def test_a_reply_goes_out_with_a_token(login, servers, office):
    office.restart(**login)
    assert office.handle(make_mail()).status == "sent" and len(servers.smtp.envelopes) == 1


def test_doctor_names_each_step(login, servers):
    def steps(**changes):
        findings = list(examine(validated(login | changes), ["imap", "smtp"]))
        assert all("TRIAGE_" in found.detail and "s3cret" not in found.detail for found in findings if not found.ok)
        return [found.step for found in findings]

    def urls(old, new):
        return {name: login[name].replace(old, new) for name in ("imap_url", "smtp_url")}

    imap, smtp = examine(validated(login), ["imap", "smtp"])
    assert "the Sent folder is Sent" in imap.detail and "30 a minute" in smtp.detail
    assert steps(oauth_tenant="") == ["settings"] * 2
    assert steps(ca_file=login["ca_file"].parent) == ["settings"] * 2
    assert steps(**urls(f":{servers.smtp.port}", f":{CLOSED_PORT}")) == ["", "connect"]
    assert steps(ca_file=None) == ["certificate"] * 2
    assert steps(ca_file=None, imap_url=f"imap://{MAILBOX}@127.0.0.1:{servers.imap.port}")[0] == "certificate"
    assert steps(oauth_client_secret="wrong-s3cret") == steps(oauth_tenant="other.example") == ["token"] * 2
    assert steps(**urls("support", "sales")) == ["login"] * 2
    assert steps(**urls("INBOX", "Missing")) == steps(sent_folder="Missing") == ["folder", ""]


def test_init_sets_a_provider_up_and_doctor_accepts_it(login, triage, tmp_path):
    triage.values.pop("smtp_url")
    secret = {"TRIAGE_OAUTH_CLIENT_SECRET": CLIENT_SECRET}
    result = triage("init", "--provider", "microsoft", "--oauth-tenant", TENANT, "--oauth-client-id", "app", **secret)
    written = (tmp_path / "triage.toml").read_text()
    assert result.returncode == 0 and "s3cret" not in written
    assert f"smtp://{MAILBOX}@smtp.office365.com:587" in written
    triage.values |= {name: login[name] for name in ("imap_url", "smtp_url", "oauth_url", "ca_file")}
    assert all("with OAuth" in row["detail"] for row in triage.json("doctor", "imap", "smtp", **secret))
    result = triage("doctor", "imap")
    assert result.returncode == 2 and "TRIAGE_OAUTH_CLIENT_SECRET" in result.stdout


@pytest.mark.parametrize("grant", ["service account"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_key_and_ca_files_may_be_saved_as_windows_saves_them(login, tmp_path, encoding):
    for name in ("oauth_key_file", "ca_file"):
        (tmp_path / name).write_text(login[name].read_text(), encoding, newline="\r\n")
        login[name] = tmp_path / name
    greet(login)


@pytest.mark.parametrize("grant", ["service account"])
def test_a_key_file_may_hold_a_users_refresh_token(login, endpoint):
    saved = {"client_id": "app", "client_secret": CLIENT_SECRET, "refresh_token": REFRESH_TOKEN}
    login["oauth_key_file"].write_text(json.dumps(saved))
    greet(login | {"oauth_url": f"{endpoint.plain_url}/token"})


@pytest.mark.parametrize("grant", ["service account"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("s3cret", "not JSON"),
        ("[]", "not a Google key"),
        ('{"installed": {}}', "OAuth client"),
        ('{"private_key": "s3cret"}', "no client_email"),
        ('{"private_key": "s3cret", "client_email": "a@b.example"}', "damaged"),
    ],
)
def test_a_wrong_key_file_is_named(login, content, words):
    login["oauth_key_file"].write_text(content)
    with pytest.raises(SettingsError, match=f"TRIAGE_OAUTH_KEY_FILE.*{words}") as error:
        _ = validated(login).imap
    assert "s3cret" not in str(error.value)


def test_the_command_line_starts_without_the_vendors_libraries():
    check = "import sys, desk.cli; desk.cli.build_app(); sys.exit(bool({'msal', 'google.auth'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
