"""What the benchmarks with a real model share."""

import json
import os
import tempfile
import time
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path

import psutil

from desk.connections import Connections
from desk.daemon.demo import DEMO_MODEL
from desk.daemon.preparing import prepare_encoders
from worker.setup.models import model_client
from worker.setup.services import Services
from worker.setup.settings_file import validated


def add_arguments(parser):
    parser.add_argument("data", type=Path, help="a folder with kb/, retrieval.jsonl and intent.jsonl")
    parser.add_argument("--model", default=DEMO_MODEL)
    parser.add_argument("--openai-url", help="a server with the OpenAI protocol; TRIAGE_OPENAI_KEY holds its key")


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def as_mail(subject, body):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Sam <sam@customer.example>", "support@example.com", subject
    message.set_content(body)
    return message.as_bytes()


class CountingModel:
    def __init__(self, model):
        self.model, self.calls, self.seconds = model, 0, []

    def ask(self, *arguments):
        self.calls += 1
        started = time.monotonic()
        try:
            return self.model.ask(*arguments)
        finally:
            self.seconds.append(time.monotonic() - started)


def server_memory(settings, pid):
    """Resident bytes of the model's server and its children, or None if we do not know its process."""
    if not pid and (noted := settings.home / "ollama/pid").exists():
        pid = int(noted.read_text())
    server = pid and psutil.Process(pid)
    return sum(process.memory_info().rss for process in [server, *server.children(recursive=True)]) if server else None


@contextmanager
def real_services(arguments, **settings):
    """The product's own services, on the data's articles, and on an embedded Ollama unless another server is named."""
    with tempfile.TemporaryDirectory() as home:
        values = {"home": home, "docs": arguments.data / "kb", "model": arguments.model, "model_timeout": 300}
        if arguments.openai_url:
            values |= {"openai_url": arguments.openai_url, "openai_key": os.environ.get("TRIAGE_OPENAI_KEY", "")}
        with Connections(validated(values | settings)) as connections:
            prepare_encoders(connections.settings)
            connections.fetch_model()
            yield Services(connections.settings, None, CountingModel(model_client(connections.settings)))
