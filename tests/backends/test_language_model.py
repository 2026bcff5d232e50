"""Ollama's quirks, each played by a loopback server."""

import socket
from base64 import b64encode

import pytest

from backends.language_model import THINKING_TOKENS, OllamaModel
from basics.model_address import on_own_network
from cases.errors import NeedsPerson
from embedded.errors import EmbeddedError
from embedded.models import has_model
from judgement.answering.prompts import Draft
from tests.support.scripted_ollama import ScriptedOllama

GOOD = '{"reply": "Click Export."}'


def ask(model):
    return model.ask([("user", "How do I export?")], Draft, 100).reply


def drops_the_format(request):
    """As for Qwen3.5 under think=false, and in the cloud."""
    return f"```json\n{GOOD}\n```" if '"reply" (at most' in request["messages"][-1]["content"] else "Click Export."


def thinks_anyway(request):
    return GOOD if request["options"]["num_predict"] > THINKING_TOKENS else ("", "length")


@pytest.mark.parametrize(
    ("name", "provider", "think"), [("qwen3.5", drops_the_format, False), ("gpt-oss:20b", thinks_anyway, "low")]
)
def test_what_a_thinking_model_needs_is_found_out_once(ollama, name, provider, think):
    ollama.answer, model = provider, OllamaModel(ollama.url, name, 30)
    assert [ask(model), ask(model)] == ["Click Export."] * 2
    assert [request["think"] for request in ollama.requests] == [think] * 3


def test_a_model_that_never_stops_thinking_is_given_up_on(ollama):
    ollama.answer = lambda request: ("<think>Hmm", "length")
    with pytest.raises(NeedsPerson, match="cut off"):
        ask(OllamaModel(ollama.url, "scripted", 30))
    assert len(ollama.requests) == 3


def test_a_login_in_the_url_is_used_for_the_list_as_for_the_chat(ollama):
    ollama.answer, ollama.authorization = lambda request: GOOD, f"Basic {b64encode(b'ann:p@ss/1').decode()}"
    url = ollama.url.replace("//", "//ann:p%40ss%2F1@")
    assert has_model(url, "scripted") and ask(OllamaModel(url, "scripted", 30)) == "Click Export."
    with pytest.raises(EmbeddedError, match="another user or password") as caught:
        has_model(ollama.url.replace("//", "//ann:wr0ng@"), "scripted")
    assert "wr0ng" not in str(caught.value)


def test_the_proxy_that_docker_hands_a_container_gets_no_mail(ollama, monkeypatch):
    ollama.answer, resolve = lambda request: GOOD, socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.1", *rest))
    with ScriptedOllama() as proxy:
        proxy.answer, proxy.models = lambda request: '{"reply": "By proxy."}', []
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        url = f"http://ollama:{ollama.port}"
        assert has_model(url, "scripted") and ask(OllamaModel(url, "scripted", 30)) == "Click Export."
        assert ask(OllamaModel(f"http://models.example:{ollama.port}", "scripted", 30)) == "By proxy."


def test_private_addresses_count_as_the_own_network():
    assert all(map(on_own_network, ["http://10.0.0.7:1", "http://[::1]", "http://host.docker.internal:11434"]))
    assert not on_own_network("https://api.example.com/v1")
