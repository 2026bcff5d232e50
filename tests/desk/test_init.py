import io
import tomllib

import pytest

from cases.errors import SettingsError
from desk.setup import write_settings

MAILBOX = {"provider": "microsoft", "address": "support@example.com", "docs_url": "https://help.example.com/"}
MAILBOX |= {"oauth_tenant": "example.com", "oauth_client_id": "app", "oauth_client_secret": "s3cret", "mode": "review"}
URL, MODEL = "https://models.example/v1", "Org/Some Model@q4"


@pytest.fixture
def written(tmp_path, monkeypatch):
    def write(*answers, **given):
        left = list(answers)
        monkeypatch.setattr("sys.stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: bool(answers)})())
        monkeypatch.setattr("typer.prompt", lambda _, default, **__: left.pop(0) or default)
        write_settings(path := tmp_path / "triage.toml", MAILBOX | given, force=True)
        assert not left
        return {
            name: value
            for name, value in tomllib.loads(path.read_text()).items()
            if name.startswith(("openai", "mode"))
        }

    return write


def test_the_question_about_the_model_takes_a_servers_address_too(written, capsys):
    assert written("") == {"mode": "review", "model": "qwen2.5:1.5b"}
    assert written("localhost:8080/v1", URL, "sk-1", MODEL) == {
        "openai_url": URL,
        "openai_key": "sk-1",
        "model": MODEL,
        "mode": "review",
    }
    assert "Mail leaves this machine" in capsys.readouterr().err


def test_a_server_can_be_given_and_its_key_stays_in_the_environment(written, monkeypatch):
    monkeypatch.setenv("TRIAGE_OPENAI_KEY", "sk-1")
    assert written(openai_url=URL, model=MODEL) == {"openai_url": URL, "model": MODEL, "mode": "review"}
    with pytest.raises(SettingsError, match="Ollama model"):
        written(model=MODEL)
