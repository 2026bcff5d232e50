import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.support.loopback import LoopbackServer
from tests.support.scripted_ollama import sensible_answer


class Raw(NamedTuple):
    status: int
    body: object
    headers: dict | None = None


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers)


def completion(text, reason="stop", **message):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": text, **message}}
    return Raw(200, {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]})


def sensible(request):
    return sensible_answer(request | {"format": request["response_format"]["json_schema"]["schema"]})


class ScriptedOpenAI(LoopbackServer):
    """Speaks the OpenAI chat protocol on loopback, so that the real client is under test.

    `answer` returns the text, a Raw, or None to send spaces for ever, as a gateway does while it waits.
    """

    def __init__(self, key=""):
        self.answer, self.requests, self.headers, self.key = sensible, [], [], key
        self.listing = Raw(200, {"data": [{"id": "Org/Scripted Model@q4"}]})
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.respond(self.refusal("/v1/models") or outer.listing)

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(request)
                outer.headers.append(self.headers)
                answer = self.refusal("/v1/chat/completions") or outer.answer(request)
                self.respond(completion(answer) if isinstance(answer, str) else answer)

            def refusal(self, path):
                given = self.headers.get("Authorization", "")
                if outer.key and given != f"Bearer {outer.key}":
                    return error(401, f"Incorrect API key provided: {given}.", code="invalid_api_key")
                return None if self.path == path else error(404, "Not Found")

            def respond(self, raw):
                with suppress(OSError):
                    self.send_response(raw.status if raw else 200)
                    for name, value in ({"Content-Type": "application/json"} | ((raw and raw.headers) or {})).items():
                        self.send_header(name, value)
                    self.end_headers()
                    while raw is None and not outer.closing.is_set():
                        self.wfile.write(b" ")
                        time.sleep(0.05)
                    if raw:
                        self.wfile.write((raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode())

            def log_message(self, *_):
                pass

        super().__init__(Handler)
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.settings = {"openai_url": self.url, "openai_key": key, "model": "Org/Scripted Model@q4"}
