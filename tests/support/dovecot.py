import grp
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from imapclient import IMAPClient

from embedded.ports import free_port, is_listening
from tests.support.basics import eventually, lacking

PASSWORD = "imap-s3cret"

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = yes
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/mail/%n
mail_max_userip_connections = 100
namespace inbox {{
  inbox = yes
  mailbox Sent {{
    auto = subscribe
    special_use = \\Sent
  }}
}}
passdb {{
  driver = static
  args = password={password}
  mechanisms = plain login
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def oauth2_config(folder, introspection_url):
    """An `extra_config` with which Dovecot takes XOAUTH2, and asks that URL about each token."""
    path = folder / "oauth2.conf"
    path.write_text(
        f"introspection_mode = post\nintrospection_url = {introspection_url}\nforce_introspection = yes\n"
        "username_attribute = email\nactive_attribute = active\nactive_value = true\n"
    )
    return f"auth_mechanisms = plain xoauth2\npassdb {{\n driver = oauth2\n mechanisms = xoauth2\n args = {path}\n}}\n"


class Dovecot:
    """A private Dovecot 2.3 on loopback, on which any user name has an empty mailbox."""

    def __init__(self, certificate, extra_config=""):
        self.program = shutil.which("dovecot", path=os.environ["PATH"] + ":/usr/sbin") or lacking("Dovecot")
        if not subprocess.check_output([self.program, "--version"]).startswith(b"2.3"):
            lacking("Dovecot 2.3")
        self.port, self.tls_port, self._names = free_port(), free_port(), count()
        self.folder = Path(tempfile.mkdtemp(prefix="dovecot-"))
        as_root = os.getuid() == 0  # Dovecot will not handle mail as root
        user = pwd.getpwnam("nobody") if as_root else pwd.getpwuid(os.getuid())
        self.folder.chmod(0o755)
        (self.folder / "mail").mkdir()
        os.chown(self.folder / "mail", user.pw_uid, user.pw_gid)
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        config = CONFIG.format(
            folder=self.folder,
            user=user.pw_name,
            group=grp.getgrgid(user.pw_gid).gr_name,
            login_user="dovenull" if as_root else user.pw_name,
            password=PASSWORD,
            port=self.port,
            tls_port=self.tls_port,
        )
        (self.folder / "dovecot.conf").write_text(config + extra_config)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        command = [self.program, "-F", "-c", self.folder / "dovecot.conf"]
        self.process = subprocess.Popen(command, start_new_session=True)
        eventually(lambda: is_listening(self.port), 20)

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not is_listening(self.port))
        (self.folder / "run" / "master.pid").unlink(missing_ok=True)

    def account(self):
        return Account(self, f"support{next(self._names)}")


class Account:
    def __init__(self, server, user):
        self.server, self.user = server, user
        self.url = f"imap://{user}@127.0.0.1:{server.port}/INBOX"
        self.settings = {"imap_url": self.url, "imap_password": PASSWORD}

    @contextmanager
    def client(self):
        with IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=60) as client:
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.login(self.user, PASSWORD)
            yield client

    def deliver(self, *mails, folder="INBOX", at=None):
        with self.client() as client:
            for raw in mails:
                client.append(folder, raw, msg_time=at)

    def contents(self, folder="INBOX"):
        """(flags, bytes) of each mail."""
        with self.client() as client:
            client.select_folder(folder, readonly=True)
            items = client.fetch(client.search(), ["FLAGS", "BODY.PEEK[]"]).values()
            return [(item[b"FLAGS"], item[b"BODY[]"]) for item in items]

    def renumber(self):
        """As a restore or a migration does: a new UIDVALIDITY, and UIDs from 1."""
        for path in (self.server.folder / "mail" / self.user).glob("dovecot*"):
            if "uidvalidity" not in path.name:
                path.unlink()

    def snapshot(self, folder):
        """Returns a function that puts the account back as it is now, UIDVALIDITY and all."""
        home = self.server.folder / "mail" / self.user
        subprocess.run(["cp", "-a", home, folder / self.user], check=True)

        def put_back():
            shutil.rmtree(home)
            subprocess.run(["cp", "-a", folder / self.user, home], check=True)

        return put_back

    def number_like(self, other):
        """Before its first use: the same UIDVALIDITY as the other account's inbox."""
        with other.client() as client:
            uidvalidity = client.select_folder("INBOX", readonly=True)[b"UIDVALIDITY"]
        home = self.server.folder / "mail" / self.user
        for name in ("cur", "new", "tmp"):
            (home / name).mkdir(parents=True)
        (home / "dovecot-uidlist").write_text(f"3 V{uidvalidity} N1\n")
        owner = home.parent.stat()
        for path in (home, *home.iterdir()):
            os.chown(path, owner.st_uid, owner.st_gid)

    @contextmanager
    def opened(self):
        """The inbox, as a colleague's mail client has it."""
        with self.client() as client:
            client.select_folder("INBOX")
            yield client
