"""A team that has only a site."""

import tomllib

import pytest

from cases.errors import SettingsError
from desk import setup
from tests.support.basics import eventually, make_mail
from tests.support.help_site import HelpSite
from tests.support.webhook import Webhook
from worker.health.status import read_status
from worker.setup.settings_file import validated


@pytest.fixture
def site(values):
    with HelpSite() as site:
        site.publish("material")
        del values["docs"]
        values["docs_url"] = site.url
        yield site


def test_try_copies_the_site_once_and_pull_takes_a_shrinking_only_when_told(site, office, triage, tmp_path):
    (tmp_path / "q.eml").write_bytes(make_mail())
    [row] = triage.json("try", "q.eml")
    assert row["suggestions"][0] == "export.html" and site.url + "export/" in row["draft"]
    del site.pages["/help/export/index.html"], site.pages["/help/index.html"]
    assert "Only 1 of 3 articles" in triage("pull").stderr
    assert (doctor := triage("doctor", "site")).returncode == 1 and "--accept-shrinking" in doctor.stdout
    pulled = triage("pull", "--accept-shrinking")
    assert (pulled.returncode, pulled.stderr) == (0, "") and f"1 article from {site.url}" in pulled.stdout
    assert triage("doctor", "site", "docs").returncode == 0


def test_a_site_that_needs_javascript_is_named_as_such(site, triage):
    site.instead = "<div id=root></div><noscript>Enable JavaScript.</noscript><script src=app.js></script>"
    for command in (["doctor", "site"], ["pull"]):
        result = triage(*command)
        assert result.returncode == 1 and "JavaScript" in result.stdout + result.stderr


def test_the_daemon_copies_the_site_before_it_answers_and_tells_of_its_outage(site, office, triage, account, smtp):
    with Webhook() as hook:
        triage.values |= account.settings | {"alert_urls": hook.url, "outage_seconds": 0, "fast_workers": 1}
        triage.values |= {"outside_workers": 1, "docs_refresh_minutes": 0.02, "mode": "review"}
        account.deliver(make_mail())
        triage.start("run", "--since", "2000-01-01")
        [parked] = triage.wait_for("parked")
        assert site.url + "export/" in triage.json("show", parked["id"])[0]["draft"]
        site.instead = (503, {}, "")
        eventually(lambda: "Copying the help site is down" in hook.titles)
        [problem] = read_status(office.redis, office.settings).problems(["site"])
        assert "answers 503" in problem.detail and "stays in use" in problem.detail


@pytest.mark.parametrize("given", ["docs", "docs_url"])
@pytest.mark.parametrize("typed", ["https://help.example.com/en", "help.example.com/en"])
def test_init_takes_an_address_for_the_articles(tmp_path, given, typed):
    setup.write_settings(path := tmp_path / "triage.toml", {given: typed, "provider": "google"}, force=False)
    settings = validated(tomllib.loads(path.read_text()))
    assert (settings.docs, settings.docs_url) == (None, "https://help.example.com/en/")


@pytest.mark.parametrize("typed", ["ftp://example.com", "https://ann:pw@example.com", "help articles", "https://", "a"])
def test_what_is_no_public_address_is_refused(typed):
    with pytest.raises(SettingsError, match=r"TRIAGE_DOCS_URL .* write it as https://"):
        validated({"docs_url": typed})


@pytest.mark.parametrize(
    ("own", "docs", "docs_url"),
    [
        ({}, "acme", "https://acme.example/"),
        ({"docs": "acme"}, "acme", "https://acme.example/"),
        ({"docs": "oak"}, "oak", ""),
        ({"docs": None}, None, ""),
        ({"docs_url": "oak.example"}, None, "https://oak.example/"),
        ({"docs_url": ""}, "acme", ""),
    ],
)
def test_a_mailbox_does_not_inherit_half_of_another_brands_help_centre(own, docs, docs_url):
    mailboxes = {"oak": {"address": "oak@example.com", **own}}
    first = validated({"docs": "acme", "docs_url": "acme.example", "mailboxes": mailboxes})
    for oak in (first.of_mailbox("oak"), validated(first.revealed()).of_mailbox("oak")):
        assert (oak.docs and oak.docs.name, oak.docs_url) == (docs, docs_url)
        assert ("main" in oak.sharing_articles) == (docs == "acme")


def test_init_asks_one_question_for_a_folder_or_an_address(tmp_path, monkeypatch):
    asked = []

    def prompt(question, default, **_):
        asked.append(question)
        return "https://help.example.com" if "help" in question else default

    monkeypatch.setattr(setup.sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(setup.typer, "prompt", prompt)
    setup.write_settings(path := tmp_path / "triage.toml", {}, force=False)
    assert tomllib.loads(path.read_text())["docs_url"] == "https://help.example.com"
    assert sum("help" in question for question in asked) == 1
