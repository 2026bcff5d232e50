"""Running as a system user, who has no home."""

import re
import shutil
import subprocess

import pytest

from embedded.errors import EmbeddedError
from embedded.programs import install_program
from tests.support.basics import ROOT
from tests.support.command import TRIAGE


def test_a_cache_that_cannot_be_made_is_named_with_its_remedy(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home" / ".cache"))
    with pytest.raises(EmbeddedError, match="XDG_CACHE_HOME"):
        install_program("redis-server", "redis-server")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_the_pages_documented_unit_is_valid_beside_the_daemons(tmp_path):
    guide = (ROOT / "docs" / "running.md").read_text().replace("/opt/support-triage/bin/triage", TRIAGE)
    [daemon], [page] = (re.findall(rf"```{kind}\n(.*?)```", guide, re.S) for kind in ("ini", "systemd"))
    units = {tmp_path / "support-triage.service": daemon, tmp_path / "support-triage-web.service": page}
    for path, text in units.items():
        path.write_text(text)
    result = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert result.returncode == 0 and "support-triage" not in result.stderr, result.stderr
