"""Imports, against a loopback server that knows no chat template, as Ollama knows none for Qwen2.5 or SmolLM3."""

import json
import struct
from base64 import b64encode
from http.server import BaseHTTPRequestHandler

import pytest

from embedded.chat_template import ChatTemplate, template_in
from embedded.errors import EmbeddedError
from embedded.models import fetch_model
from tests.support.loopback import LoopbackServer
from worker.setup.settings_file import validated

JINJA = (
    "{{ bos_token }}{% for m in messages %}<{{ m.role }}>{% generation %}{{ m.content }}{% endgeneration %}"
    "{{ eos_token }}{% endfor %}<assistant>{% if enable_thinking is false %}<think></think>{% endif %}"
)
TEMPLATE = (
    '{{ "<system>" }}{{ .System }}{{ "<end><user>" }}{{ range .Messages }}{{ if eq .Role "user" }}{{ .Content }}'
    '{{ else if eq .Role "assistant" }}{{ "<end><assistant>" }}{{ .Content }}{{ "<end><user>" }}{{ end }}{{ end }}'
    '{{ "<end><assistant><think></think>" }}'
)


class ImportingOllama(LoopbackServer):
    def __init__(self):
        self.templates, self.created, self.refusal = {}, [], ""
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.respond(200, {"models": [{"model": name} for name in outer.templates]})

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                request = {} if "blobs" in self.path else json.loads(body)
                if self.path == "/api/show":
                    return self.respond(200, {"template": outer.templates[request["model"]], "model_info": {}})
                if self.path == "/api/create":
                    if outer.refusal:
                        return self.respond(200, {"error": outer.refusal})
                    outer.created.append(request)
                    outer.templates[request["model"]] = request.get("template", "{{ .Prompt }}")
                return self.respond(200, {"status": "success"})

            def respond(self, status, body):
                known = self.headers["Authorization"] == f"Basic {b64encode(b'ann:secret').decode()}"
                self.send_response(status if known else 401)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        super().__init__(Handler)

    def fetch(self, model):
        name = validated({"model": str(model)}).ollama_model
        fetch_model(f"http://ann:secret@127.0.0.1:{self.port}", str(model), name, embedded=False)
        return name


@pytest.fixture
def server():
    with ImportingOllama() as server:
        yield server


def gguf(path, jinja=JINJA):
    def text(words):
        return struct.pack("<Q", len(words)) + words.encode()

    tokens = text("tokenizer.ggml.tokens") + struct.pack("<IIQ", 9, 8, 2) + text("a") + text("<end>")
    end = text("tokenizer.ggml.eos_token_id") + struct.pack("<II", 4, 1)
    template = text("tokenizer.chat_template") + struct.pack("<I", 8) + text(jinja)
    path.write_bytes(b"GGUF" + struct.pack("<IQQ", 3, 0, 3) + tokens + end + template)
    return path


def test_an_import_gets_its_own_chat_template_once(server, tmp_path):
    for _ in range(2):
        name = server.fetch(gguf(tmp_path / "My Model (Q4).GGUF"))
    imported, mended = server.created
    assert "quantize" not in imported and mended["from"] == name
    assert (mended["template"], mended["parameters"]) == (TEMPLATE, {"stop": ["<end>"]})


def test_a_model_that_was_imported_without_its_template_is_mended(server, tmp_path):
    path = gguf(tmp_path / "old.gguf")
    server.templates[validated({"model": str(path)}).ollama_model] = "{{ .Prompt }}"
    assert server.templates[server.fetch(path)] == TEMPLATE and len(server.created) == 1


def test_a_repositorys_template_is_read_from_either_file(tmp_path):
    config, own = tmp_path / "tokenizer_config.json", tmp_path / "chat_template.jinja"
    config.write_text(json.dumps({"chat_template": JINJA, "eos_token": {"content": "<end>"}}))
    own.write_text("newer")
    assert template_in([config]).for_ollama()[0] == TEMPLATE
    assert template_in([config, own]) == ChatTemplate("newer", "<end>")


def test_without_a_system_role_the_instructions_open_the_first_turn():
    strict = "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}" + JINJA
    assert ChatTemplate(strict, "<end>").for_ollama()[0].startswith('{{ "<user>" }}{{ .System }}{{ "\\n\\n" }}')


def test_what_cannot_be_imported_is_explained(server, tmp_path):
    (page := tmp_path / "page.gguf").write_text("<html>")
    for model, words in (
        (page, "not a GGUF file"),
        (tmp_path / "missing.gguf", "No such file"),
        (gguf(tmp_path / "base.gguf", ""), "no chat template"),
    ):
        with pytest.raises(EmbeddedError, match=words):
            server.fetch(model)
    server.refusal = 'unsupported architecture "Qwen3ForCausalLM"'
    with pytest.raises(EmbeddedError, match="Name a GGUF file"):
        server.fetch(gguf(tmp_path / "new.gguf"))
