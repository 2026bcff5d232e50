import shutil
from pathlib import Path

import pytest

from backends.knowledge import KnowledgeBase
from embedded import sample


@pytest.fixture
def docs(tmp_path):
    return Path(shutil.copytree(sample.DOCS, tmp_path / "docs"))


@pytest.fixture
def base(docs, tmp_path):
    return KnowledgeBase(docs, tmp_path / "index")
