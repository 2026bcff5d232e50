"""Schemathesis calls a real server as the OpenAPI document describes it, and in ways that it forbids."""

import os
import subprocess
import sys

import tomli_w

from desk.web.app import serving
from tests.support.basics import BILLING, BUG, make_mail

# For a longer run, such as SCHEMATHESIS="--max-examples 200".
QUICK = "--phases fuzzing --max-examples 8 --seed 1"


def test_the_api_does_what_its_document_says(office, bearer, tmp_path):
    office.handle(make_mail()), office.handle(make_mail(BUG)), office.handle(make_mail(Precedence="bulk"))
    office.restart(mode="review")
    office.handle(make_mail(sender="bo@customer.example")), office.handle(make_mail(BILLING))
    cases = office.cases()
    settings = {
        "headers": bearer,
        "dictionaries": {"ids": {"values": [case.id for case in cases]}, "revisions": {"values": [1, 2, 3]}},
        "parameters": {
            "path.case_id": {"dictionary": "ids", "probability": 0.9},
            "body.revision": {"dictionary": "revisions", "probability": 0.9},
        },
        # No schema can say that a snooze must end in the future, or that a mailbox must exist.
        "checks": {"positive_data_acceptance": {"expected-statuses": ["200", "404", "409", "422"]}},
    }
    (tmp_path / "schemathesis.toml").write_text(tomli_w.dumps(settings))
    with serving(office.store, office.settings, "127.0.0.1", 0) as address:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}api/v1/openapi.json", "--checks", "all"]
        options = os.environ.get("SCHEMATHESIS", QUICK).split()
        result = subprocess.run([*command, *options], cwd=tmp_path, text=True, capture_output=True, timeout=600)
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    assert any(event.by == "token:crm" for case in office.cases() for event in case.events)
