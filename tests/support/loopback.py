import socket
import threading
from http.server import ThreadingHTTPServer

# Bound and never listening. A port that is merely free may go to a server of a test that runs beside this one.
_CLOSED = socket.socket()
_CLOSED.bind(("127.0.0.1", 0))
CLOSED_PORT = _CLOSED.getsockname()[1]


class LoopbackServer:
    """An HTTP server in a thread. `closing` ends the answers that hang on purpose."""

    def __init__(self, handler, port=0):
        self._server, self.closing = ThreadingHTTPServer(("127.0.0.1", port), handler), threading.Event()
        self.port = self._server.server_port

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
