"""Google's and Microsoft's token services in one, on loopback, with the introspection that Dovecot asks for."""

import json
import secrets
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

MAILBOX = "support@example.com"
CLIENT_SECRET, REFRESH_TOKEN, TENANT = "client-s3cret", "refresh-s3cret", "example.onmicrosoft.com"


class TokenEndpoint:
    """`url` is https and `plain_url` http. Each entry of `answers` is the (status, body) for one token request."""

    def __init__(self, certificate):
        self._key = rsa.generate_private_key(65537, 2048)
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(context)
        self._servers[0].socket = context.wrap_socket(self._servers[0].socket, server_side=True)
        self.url = f"https://127.0.0.1:{self._servers[0].server_port}"
        self.plain_url = f"http://127.0.0.1:{self._servers[1].server_port}"
        self.reset()

    def reset(self):
        self.issued, self.valid, self.answers, self.lifetime, self.silent = [], {}, [], 3600, False

    def __enter__(self):
        for server in self._servers:
            server.endpoint = self
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def key_file(self):
        pem = self._key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        return {
            "type": "service_account",
            "private_key_id": "k1",
            "private_key": pem.decode(),
            "client_email": "triage@project.example",
            "token_uri": f"{self.url}/token",
        }

    def owner(self, token):
        mailbox, ends = self.valid.get(token, (None, 0))
        return mailbox if time.time() < ends else None

    def answer(self, path, form):
        if path == "/introspect":
            owner = self.owner(form.get("token"))
            return 200, {"active": "true", "email": owner} if owner else {"active": "false"}
        if path == f"/{TENANT}/v2.0/.well-known/openid-configuration":
            base = f"{self.url}/{TENANT}/oauth2/v2.0"
            return 200, {"authorization_endpoint": f"{base}/authorize", "token_endpoint": f"{base}/token"}
        if not path.endswith("/token"):
            return 400, {"error": "invalid_tenant"}
        if self.silent:
            time.sleep(5)
            return 503, ""
        if self.answers:
            return self.answers.pop(0)
        if not (mailbox := self._granted(form)):
            return 400, {"error": "invalid_grant", "error_description": f"not accepted: {form.get('client_secret')}"}
        # Microsoft's tokens are too long for an SMTP command line.
        token = "t0ken" + secrets.token_hex(300 if form["grant_type"] == "client_credentials" else 20)
        self.issued.append(token)
        self.valid[token] = mailbox, time.time() + self.lifetime
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}

    def _granted(self, form):
        if "assertion" in form:
            audience = "https://oauth2.googleapis.com/token"
            try:
                claims = jwt.decode(form["assertion"], self._key.public_key(), ["RS256"], audience=audience)
            except jwt.InvalidTokenError:
                return None
            return claims["scope"] == "https://mail.google.com/" and claims["sub"] == MAILBOX and MAILBOX
        if form["grant_type"] == "refresh_token":
            right = form["refresh_token"] == REFRESH_TOKEN
        else:
            right = form["scope"] == "https://outlook.office365.com/.default"
        return right and form["client_secret"] == CLIENT_SECRET and MAILBOX


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        status, body = self.server.endpoint.answer(self.path.partition("?")[0], form)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except OSError:  # the client gave up waiting
            pass

    do_GET = do_POST

    def log_message(self, *_):
        pass
