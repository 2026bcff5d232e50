import os
import ssl

import pytest
import trustme

from backends.customers import field_name, file
from backends.customers.endpoint import CustomerEndpoint
from cases.errors import NeedsPerson, SettingsError, Transient, TriageError
from cases.holds import Hold
from tests.support.customer_endpoint import CustomerServer
from worker.setup.customers import open_customers
from worker.setup.settings import Settings

HEADER = "id,email,name,tier,notes\n"
ANN, BOB = "007,ann@example.com,Zoë,Gold,\n", "8,bob@example.com,Bob,Free,\n"
RECORD = {"id": "007", "email": "ann@example.com", "tier": "Gold"}
TOKEN = "s3cret-token"


@pytest.fixture
def saved(tmp_path):
    def save(content, **settings):
        path = tmp_path / "customers.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(path, (1, 1))
        return open_customers(Settings(customers_file=path, **settings))

    return save


@pytest.fixture
def server():
    with CustomerServer(RECORD, token=TOKEN) as running:
        yield running


def failure(lookup, *arguments):
    with pytest.raises(NeedsPerson) as raised:
        lookup(*arguments)
    assert raised.value.hold is Hold.CUSTOMERS_UNAVAILABLE
    return raised.value


def test_column_names_are_normalised():
    names = ["E-mail Address", "customerId", " Renewal  date* ", "Customer #", "Straße", "ID"]
    expected = ["email_address", "customer_id", "renewal_date", "customer_no", "straße", "id"]
    assert list(map(field_name, names)) == list(map(field_name, expected)) == expected


def test_settings_that_contradict_each_other_are_refused(tmp_path):
    assert open_customers(Settings()) is None
    with pytest.raises(SettingsError, match="both set"):
        open_customers(Settings(customers_file=tmp_path, customers_url="http://127.0.0.1/"))
    with pytest.raises(SettingsError, match="HOLD_TIERS"):
        open_customers(Settings(hold_tiers="gold"))


@pytest.mark.parametrize(
    "content",
    [
        (HEADER + ANN).encode("utf-8-sig"),
        (HEADER + ANN).encode("cp1252"),
        (HEADER + ANN).replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "sep=;\nEmails;;\n\nCustomer ID;E-mail Address;Name;Plan\n'007; ANN@Example.com ;Zoë;Gold",
        'ID,Customer No.,Email,Name,Plan,Tier\n1,="007",Ann <ann@example.com>,Zoë,Yearly,Gold\n',
        HEADER + '"=""007""","mailto:ann@example.com?subject=Hi","Zoë" ,Gold,"two\nlines"\n',
        HEADER + '007,"zo@example.com; ""Lee, Ann"" <ann@example.com> (work)",Zoë,Gold,\n',
        "id,email,Billing email,name,tier\n007,zo@example.com,ann@example.com,Zoë,Gold\n",
        HEADER + BOB + BOB + "007,ann@example.com,Zoë,Gold\n" + "9,cy@example.com,Cy,Gold,\n",
        HEADER + BOB + HEADER + ANN + ANN + "2 customers\n",
    ],
)
def test_a_file_is_read_as_spreadsheets_save_it(saved, content):
    customers = saved(content)
    assert customers.by_address("Ann@example.com").items() >= (RECORD | {"name": "Zoë"}).items()
    assert customers.by_id(" 007 ")["tier"] == "Gold"


def test_only_the_customers_own_exact_address_or_id_matches(saved):
    customers = saved(
        "id,email,tier,Account manager email\n007,ann@example.com,Gold,max@example.com\n"
        ",o'neil@example.com,Free,\n9,bank@example.com <cy@example.com>,Free,\n"
    )
    for name in ("an", "ann+x", "max", "neil", "bank", ""):
        assert customers.by_address(f"{name}@example.com") is None
    assert [customers.by_address(""), customers.by_id(""), customers.by_id("7")] == [None] * 3


def test_values_are_one_short_safe_line(saved):
    notes = saved(HEADER + f'1,ann@example.com,Ann,Gold,"a\x1b\u202e\nb {"x" * 9000}"\n').by_id("1")["notes"]
    assert notes.startswith("a b x") and len(notes) == 300


@pytest.mark.parametrize(
    ("row", "lookup", "key", "why"),
    [
        ("8,ann@example.com,Bob,Gold,\n", "by_address", "ann@example.com", "different customers: lines 2, 3"),
        ("007,bob@example.com,Bob,Gold,\n", "by_id", "007", "different customers: lines 2, 3"),
        ("007,ann@example.com,Zoë,Free,\n", "by_address", "ann@example.com", "different tiers"),
    ],
)
def test_rows_that_disagree_need_a_person(saved, row, lookup, key, why):
    error = failure(getattr(saved(HEADER + ANN + row), lookup), key)
    assert why in str(error) and "Bob" not in str(error) and not isinstance(error, Transient)


@pytest.mark.parametrize(
    "row",
    [
        "5,cy@example.com,Dee, Cy,Gold,\n",
        "5,cy@example.com,Dee, Cy,Gold,late\n",
        "5,cy@example.com,Gold\n",
        "5,cy@example.com,Gold,late\n",
        '5,cy@example.com,"Cy,Gold,\n',
        "5,dee cy@example.com,Cy,Gold,\n",
        "5,Cy,cy@example.com,Gold,\n",
    ],
)
def test_a_broken_row_fails_only_its_own_lookups_and_the_check(saved, row):
    customers = saved(HEADER + ANN + row + BOB + '9,di@example.com,Di 12",Free,\n')
    assert [customers.by_id(known)["tier"] for known in ("007", "8", "9")] == ["Gold", "Free", "Free"]
    assert customers.by_address("nobody@example.com") is None
    assert "line 3" in str(failure(customers.by_address, "cy@example.com"))
    assert "line 3" in str(failure(customers.by_id, "5"))
    with pytest.raises(TriageError, match="Mend line 3"):
        customers.check()


@pytest.mark.parametrize(
    ("content", "why", "may_pass"),
    [
        ("", "empty", True),
        (HEADER, "no customers", True),
        (HEADER + ANN + "8,bob@exa", "middle of line 3", True),
        (HEADER + ANN + '8,bob@example.com,Bob,Free,"la', "middle of line 3", True),
        (HEADER + ANN + "\0" * 50, "half saved", True),
        (ANN + BOB, "no header", False),
        (b"PK\x03\x04", "Save it as CSV", False),
        ("email,tier,Tier\nann@example.com,a,b\n", "two columns", False),
        (HEADER + ANN + "id,email,tier,name,notes\n" + BOB, "different header", False),
    ],
)
def test_a_broken_file_is_an_error_and_not_an_unknown_customer(saved, content, why, may_pass):
    customers = saved(content)
    for _ in range(2):
        error = failure(customers.by_address, "nobody@example.com")
        assert why in str(error) and isinstance(error, Transient) == may_pass


def test_edits_are_followed_and_an_unchanged_file_is_parsed_once(saved, tmp_path, monkeypatch):
    reads, read_sheet = [], file.read_sheet
    monkeypatch.setattr(file, "read_sheet", lambda *given: reads.append(1) or read_sheet(*given))
    customers, path = saved(HEADER + ANN), tmp_path / "customers.csv"
    assert (customers.by_id("007")["tier"], customers.by_id("8"), len(reads)) == ("Gold", None, 1)
    path.write_bytes((HEADER + ANN.replace("Gold", "Free")).encode())
    assert customers.by_id("007")["tier"] == "Free"
    path.unlink()
    assert isinstance(failure(customers.by_id, "007"), Transient)


def test_a_file_that_is_still_growing_is_not_believed(saved, tmp_path, monkeypatch):
    customers = saved(HEADER + ANN)
    with monkeypatch.context() as patch:
        patch.setattr(file.time, "sleep", lambda _: saved(HEADER + ANN + BOB))
        assert "still being saved" in str(failure(customers.by_id, "8"))
    assert customers.by_id("8")["name"] == "Bob"


def test_the_check_compares_the_file_with_the_settings(saved):
    told = saved("Email,Plan\nann@example.com,Gold\n", hold_tiers="gold, Platnum", customer_fields="Plan").check()
    assert "tier from plan" in told and told.endswith("no row has the tier Platnum")
    with pytest.raises(TriageError, match="names Seats"):
        saved(HEADER + ANN, customer_fields="Name, Seats").check()
    customers = saved("email\nann@example.com\n", hold_tiers="gold")
    assert "no tier column" in str(failure(customers.check))
    assert "no tier column" in str(failure(customers.by_address, "ann@example.com"))


def test_the_endpoint_is_asked_with_an_encoded_query_and_no_proxy(server, monkeypatch):
    server.records.append({"id": "a&b #1", "email": "b+x&id=007@example.com"})
    with CustomerServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/customers"))
        monkeypatch.setenv("no_proxy", "")
        customers = open_customers(Settings(**server.settings))
        assert customers.by_address("ANN@example.com") == customers.by_id("007") == RECORD
        assert customers.by_address("b+x&id=007@example.com") == customers.by_id("a&b #1") != RECORD
        assert customers.by_id("8") is None and "unknown" in customers.check()
    assert proxy.queries == []


def test_an_answer_is_flattened_and_other_people_are_dropped(server):
    nested = {"plan": {"name": "Gold"}, "tags": ["a", 1], "team": [{"email": "bob@example.com"}], "echo": TOKEN}
    server.answer = lambda query: [{"customerId": 7, "email": "ann@example.com", **nested}] if "id" in query else []
    customers = open_customers(Settings(**server.settings))
    flat = {"id": "7", "customer_id": "7", "plan_name": "Gold", "tags": "a, 1", "echo": "[token]"}
    assert customers.by_id("7") == RECORD | flat
    assert customers.by_address("bob@example.com") is None


BOBS = {"id": "8", "email": "bob@example.com"}
BAD_ANSWERS = [
    (503, "503", True),
    (429, "429", True),
    (401, "CUSTOMERS_TOKEN", False),
    (302, "Redirects", False),
    (b"<html>", "JSON", False),
    (b"[" * 100_000, "JSON", False),
    (b" " * 300_000, "256 KB", False),
    ("ann", "JSON object", False),
    ([RECORD, RECORD], "several customers", False),
    (RECORD, "asked for", False),
    ({"tier": "Gold", "referrer": BOBS}, "asked for", False),
    (BOBS, 'no "tier"', False),
    (BOBS | {"tier": {"level": "Gold"}, "plan": "Yearly"}, 'no "tier"', False),
]


@pytest.mark.parametrize(("answer", "why", "may_pass"), BAD_ANSWERS, ids=[why for _, why, _ in BAD_ANSWERS])
def test_a_bad_answer_is_an_error_that_holds_no_secret(server, answer, why, may_pass):
    server.answer = lambda _: answer
    customers = open_customers(Settings(**server.settings, hold_tiers="gold"))
    for error in (failure(customers.by_address, "bob@example.com"), failure(customers.by_id, "8")):
        assert why in str(error) and isinstance(error, Transient) == may_pass
        assert TOKEN not in str(error) and "ann@" not in str(error)
    assert len(server.queries) == 2


def test_the_check_finds_an_endpoint_that_ignores_the_query(server):
    server.answer = lambda _: RECORD
    assert "must filter" in str(failure(open_customers(Settings(**server.settings)).check))


def test_an_answer_that_trickles_or_a_stopped_endpoint_may_pass():
    with CustomerServer() as server:
        server.answer = lambda _: server.TRICKLE
        customers = CustomerEndpoint(server.url, "", ssl.create_default_context, use_proxy=False, timeout=0.2)
        with pytest.raises(Transient, match="did not answer within"):
            customers.by_id("8")
    with pytest.raises(Transient, match="ConnectError"):
        customers.by_id("8")


def test_a_private_certificate_needs_the_ca_file(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with CustomerServer(RECORD, tls=tls) as server:
        assert "TRIAGE_CA_FILE" in str(failure(open_customers(Settings(**server.settings)).by_id, "007"))
        assert open_customers(Settings(**server.settings, ca_file=tmp_path / "ca.pem")).by_id("007") == RECORD
