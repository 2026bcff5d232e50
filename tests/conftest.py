import pytest
import trustme
from hypothesis import settings

from embedded import sample
from tests.support.basics import ADDRESS
from tests.support.command import Command
from tests.support.dovecot import Dovecot
from tests.support.office import Office
from tests.support.redis_server import RedisServer
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def plain_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def modules_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), modules=True) as server:
        yield server


@pytest.fixture
def redis_server(request):
    """Plain, unless the test is marked with `both_savers`."""
    server = request.getfixturevalue(getattr(request, "param", "plain") + "_redis")
    server.client.flushall()
    return server


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def ca_file(authority, tmp_path_factory):
    path = tmp_path_factory.mktemp("ca") / "ca.pem"
    authority.cert_pem.write_to_path(path)
    return path


@pytest.fixture(scope="session")
def dovecot(authority):
    with Dovecot(authority.issue_cert("127.0.0.1")) as server:
        yield server


@pytest.fixture
def account(dovecot):
    return dovecot.account()


@pytest.fixture
def smtp():
    with SmtpSink() as sink:
        yield sink


@pytest.fixture
def ollama():
    with ScriptedOllama() as server:
        yield server


@pytest.fixture
def values(tmp_path, smtp, ollama):
    return {
        "home": tmp_path / "home",
        "address": ADDRESS,
        "docs": sample.DOCS,
        "smtp_url": smtp.url,
        "settle_seconds": 0,
        **ollama.settings,
    }


@pytest.fixture
def office(redis_server, values):
    values["redis_url"] = redis_server.url
    return Office(redis_server.client, values)


@pytest.fixture
def triage(tmp_path, values):
    """On the embedded Redis, unless the test also asks for `office`."""
    with Command(tmp_path, values, forked=True) as command:
        yield command
