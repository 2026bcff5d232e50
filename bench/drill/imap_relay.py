"""Stands between the product and Dovecot, and can drop every connection."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class ImapRelay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, dovecot_port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self._dovecot_port = self.server_address[1], dovecot_port
        self._dropping = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self._dropping.set()
        self.shutdown()
        self.server_close()

    @contextmanager
    def dropping(self):
        self._dropping.set()
        yield
        self._dropping.clear()

    def finish_request(self, request, client_address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._dovecot_port)) as dovecot:
            other = {request: dovecot, dovecot: request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self._dropping.is_set():
                for end in select.select(list(other), [], [], 0.2)[0]:
                    if not (data := end.recv(65536)) or self._dropping.is_set():
                        return
                    other[end].sendall(data)
