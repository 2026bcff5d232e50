import pytest

from cases.storage.tokens import Tokens
from desk.web.app import create_app
from tests.support.basics import make_mail


@pytest.fixture
def case(office):
    """Parked, with a draft that only the mode holds."""
    office.restart(mode="review")
    return office.handle(make_mail())


@pytest.fixture
def bearer(office):
    return {"Authorization": f"Bearer {Tokens(office.redis).add('crm')[1]}"}


@pytest.fixture
def api(office, bearer):
    client = create_app(office.store, office.settings).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = bearer["Authorization"]
    return client
