"""Dovecot behind a relay that gives it another provider's habits."""

import re
import select
import socket
import socketserver
import threading
from contextlib import suppress

THROTTLED = "NO Request is throttled. Suggested Backoff Time: {} milliseconds"


class OddImap(socketserver.ThreadingTCPServer):
    """`fetch_answer` stands in for each FETCH's. With `names_only`, a search for a recipient's address finds none."""

    daemon_threads = True

    def __init__(self, account):
        super().__init__(("127.0.0.1", 0), None)
        self._port = account.server.port
        self.settings = account.settings | {"imap_url": f"imap://{account.user}@127.0.0.1:{self.server_address[1]}"}
        self.commands, self.fetch_answer, self.names_only = [], "", False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as dovecot:
            for end in (client, dovecot):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select([client, dovecot], [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    if end is dovecot:
                        client.sendall(data)
                        continue
                    self.commands.append(data)
                    if self.fetch_answer and b" FETCH " in data:
                        client.sendall(data.split()[0] + f" {self.fetch_answer}\r\n".encode())
                    elif self.names_only and b" SEARCH " in data:
                        dovecot.sendall(re.sub(rb"(?i)( (?:TO|CC) \"?)[^ \"]+@", rb"\1nobody@", data))
                    else:
                        dovecot.sendall(data)
