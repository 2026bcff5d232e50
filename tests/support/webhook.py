import json
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer


class Webhook(LoopbackServer):
    """Keeps the alerts that it accepts, and answers with `status`."""

    def __init__(self, tls=None):
        self.alerts, self.paths, self.status = [], [], 200
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if outer.status == 200:
                    outer.alerts.append(alert)
                    outer.paths.append(self.path)
                self.send_response(outer.status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"json://127.0.0.1:{self.port}/hook-s3cret"

    @property
    def titles(self):
        return [alert["title"].partition("] ")[2] for alert in self.alerts]
