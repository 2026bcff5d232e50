"""Fernleaf, an invented scheduling app: its help articles and a morning's mail. All of it is model-written."""

from email.utils import formatdate
from pathlib import Path

ADDRESS = "support@fernleaf.example"
NAME = "Fernleaf Support"
SIGNATURE = "Kind regards,\nFernleaf Support"
DOCS = Path(__file__).parent / "docs"
PAST_ANSWERS = Path(__file__).parent / "learning/past-answers.csv"
CUSTOMERS = Path(__file__).parent / "customers.csv"


def sample_mails(folder: str = "mail") -> list[bytes]:
    """Dated now, as if they had just been written."""
    date = f"Date: {formatdate(localtime=True)}\n".encode()
    return [date + path.read_bytes() for path in sorted((Path(__file__).parent / folder).glob("*.eml"))]
