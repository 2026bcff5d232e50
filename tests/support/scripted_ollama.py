import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer


def sensible_answer(request):
    """Opens with the article's title, drafts by copying its first sentence, and takes unsure mail for a question."""
    if "intent" in request["format"]["properties"]:
        return json.dumps({"intent": "question"})
    prompt = request["messages"][-1]["content"]
    if "first sentence" in request["messages"][0]["content"]:
        title = re.match(r"Help article: (.*)", prompt)[1]
        return json.dumps({"part": 1, "reply": f"Thanks for asking how to {title.lower()}."})
    article = re.search(r"Help article: .*\n((?s:.*?)\.)(\s|$)", prompt)
    note = re.search(r"how to answer: (.*)", prompt)
    return json.dumps({"reply": " ".join(found.group(1) for found in (article, note) if found)})


class ScriptedOllama(LoopbackServer):
    """Speaks Ollama's chat protocol on loopback, so that the real client is under test.

    `answer` returns the text, (text, done_reason), an HTTP status, or None to hang.
    """

    def __init__(self, port=0):
        self.answer, self.requests = sensible_answer, []
        self.models, self.authorization = [{"model": "scripted:latest"}], None
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.respond(200, {"models": outer.models})

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(request)
                answer = outer.answer(request)
                if answer is None:
                    outer.closing.wait()
                elif isinstance(answer, int):
                    self.respond(answer, {"error": "scripted failure"})
                else:
                    text, reason = answer if isinstance(answer, tuple) else (answer, "stop")
                    message = {"role": "assistant", "content": text}
                    self.respond(200, {"model": "scripted", "message": message, "done": True, "done_reason": reason})

            def respond(self, status, body):
                if outer.authorization and self.headers["Authorization"] != outer.authorization:
                    status, body = 401, {"error": "unauthorized"}
                with suppress(OSError):
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode() + b"\n")

            def log_message(self, *_):
                pass

        super().__init__(Handler, port)
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"ollama_url": self.url, "model": "scripted"}

    @property
    def prompts(self):
        return "\n".join(message["content"] for request in self.requests for message in request["messages"])
