"""The files in a case's form."""

from typing import Any

from flask import Blueprint, request

from desk.attaching import LIMIT, MAX_BYTES, MAX_FILES, File

pages = Blueprint("attaching", __name__)

# Well over the limit: a form that is not read at all loses its text, and cannot be told what is wrong.
_LARGEST_FORM = 3 * MAX_BYTES


@pages.app_url_value_preprocessor
def make_room(endpoint: str | None, _: Any) -> None:
    """This runs before the login's guard, which reads the form."""
    if endpoint == "case.act":
        request.max_content_length = _LARGEST_FORM


@pages.app_template_global()
def attachment_limit() -> dict[str, object]:
    return {"words": LIMIT, "bytes": MAX_BYTES, "files": MAX_FILES}


def form_files() -> dict[str, Any]:
    """As arguments of `Sending`."""
    chosen = [sent for sent in request.files.getlist("files") if sent.filename]
    files = tuple(File(sent.filename or "", sent.stream.read(MAX_BYTES + 1)) for sent in chosen)
    return {"files": files, "detach": tuple(request.form.getlist("detach"))}
