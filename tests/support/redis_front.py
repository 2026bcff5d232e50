"""A name in front of a real Redis, which can make it behave like another server, or move to another."""

import socket
import socketserver
import threading
from contextlib import suppress

import hiredis


def error(text):
    """A command that a real Redis answers with this error."""
    return [b"EVAL", b"return {err=ARGV[1]}", b"0", text.encode()]


class RedisFront:
    """`rewrite` gives the command that the server gets in place of each. Open connections stay when `target` moves."""

    def __init__(self, target, rewrite=lambda command: command):
        self.target, outer = target, self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with socket.create_connection(("127.0.0.1", outer.target.port)) as server, suppress(OSError):
                    threading.Thread(target=_copy, args=(server, self.request), daemon=True).start()
                    reader = hiredis.Reader()
                    while data := self.request.recv(65536):
                        reader.feed(data)
                        commands = map(rewrite, iter(reader.gets, False))
                        server.sendall(b"".join(hiredis.pack_command(tuple(command)) for command in commands))
                    server.shutdown(socket.SHUT_RDWR)

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        self.url = f"redis://127.0.0.1:{self._server.server_address[1]}/0"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def _copy(source, sink):
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)


class AsRedis60:
    """Refuses each command and option that the server's own reference dates after 6.0. It cannot see into scripts."""

    def __init__(self, server):
        self.refused = []
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"HELLO 3\r\nCOMMAND DOCS\r\n")
            reader, answers = hiredis.Reader(), []
            while len(answers) < 2:
                reader.feed(connection.recv(1 << 20))
                answers += iter(reader.gets, False)
        self._reference = answers[1]

    def __call__(self, command):
        name = command[0].lower()
        entry = self._reference.get(name, {})
        entry = entry.get(b"subcommands", {}).get(b"|".join(command[:2]).lower(), entry)
        if not _is_newer(entry) and _newer_options(entry).isdisjoint(word.upper() for word in command[2:]):
            return command
        if name != b"client":  # the client library introduces itself, and does not mind a refusal
            self.refused.append(command)
        return error("ERR syntax error")


def _is_newer(entry):
    return [int(part) for part in entry.get(b"since", b"1.0").split(b".")[:2]] > [6, 0]


def _newer_options(entry, newer=False):
    newer = newer or _is_newer(entry)
    own = {entry[b"token"]} if newer and b"token" in entry else set()
    return own.union(*(_newer_options(argument, newer) for argument in entry.get(b"arguments", [])))
