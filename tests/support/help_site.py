"""A help site on loopback, and the pages that real generators build for it."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

from tests.support.basics import ROOT
from tests.support.loopback import LoopbackServer

_SOURCES = ROOT / "tests" / "fixtures" / "site"
_BUILT_FOR = "http://built.invalid/help/"  # stands for the server's address, which is not known yet
_MKDOCS = ["mkdocs", "build", "-q", "-f", _SOURCES / "mkdocs" / "mkdocs.yml"]
_COMMANDS = {
    "mkdocs": [*_MKDOCS, "-d"],
    "material": [*_MKDOCS, "-t", "material", "-d"],
    "sphinx": ["sphinx", "-q", "-b", "html", _SOURCES / "sphinx"],
}


@cache
def built(generator):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", *_COMMANDS[generator], folder]
        subprocess.run(command, env=os.environ | {"SITE_URL": _BUILT_FOR}, check=True, capture_output=True)
        files = (path for path in Path(folder).rglob("*") if path.suffix in (".html", ".xml"))
        return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def article(title, text="", head=""):
    text = text or f"This page explains all that there is to know about {title}."
    return f"<html lang='en'><head>{head}</head><body><article><h1>{title}</h1><p>{text}</p></article></body></html>"


def sitemap(*links, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{inner}><loc>{link}</loc></{inner}>" for link in links)
    return f'<{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{outer}>'


class Request(NamedTuple):
    path: str
    status: int
    agent: str
    at: float


class HelpSite(LoopbackServer):
    """`pages` maps a path to a body, to (status, headers, body), or to a list of those, which are served in turn."""

    def __init__(self):
        self.pages, self.requests, self.instead = {}, [], None
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = outer._answer(self.path)
                tag = f'"{hashlib.sha256(body).hexdigest()}"'
                if status == 200 and self.headers["If-None-Match"] == tag:
                    status, body = 304, b""
                outer.requests.append(Request(self.path, status, self.headers["User-Agent"], time.monotonic()))
                self.send_response(status)
                for name, value in ({"Content-Type": "text/html", "ETag": tag} | headers).items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        super().__init__(Handler)
        self.url = f"http://127.0.0.1:{self.port}/help/"

    def _answer(self, path):
        found = self.instead or self.pages.get(path) or self.pages.get(f"{path}index.html") or (404, {}, "")
        if callable(found):
            found = found(path)
        if isinstance(found, list):
            found = found.pop(0) if len(found) > 1 else found[0]
        status, headers, body = found if isinstance(found, tuple) else (200, {}, found)
        return status, headers, body.encode() if isinstance(body, str) else body

    def publish(self, generator):
        self.pages = {f"/help/{name}": text.replace(_BUILT_FOR, self.url) for name, text in built(generator).items()}

    def list_articles(self, *names):
        self.pages |= {f"/help/{name}": article(name) for name in names}
        self.pages["/help/sitemap.xml"] = sitemap(*(self.url + name for name in names))

    @property
    def paths(self):
        return [request.path for request in self.requests]
