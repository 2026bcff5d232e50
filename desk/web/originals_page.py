"""A case's original mails and their attachments. Its own page only links to these, so it waits for no mailbox."""

import re
from io import BytesIO

from flask import Blueprint, Response, abort, current_app, render_template, request, send_file

from desk.attaching import numbered_attachments
from desk.originals import MailboxUnavailable, Originals
from desk.web.current import desk
from desk.web.fetched import RecentlyFetched

pages = Blueprint("originals", __name__)
pages.add_app_template_global(numbered_attachments)
pages.record_once(lambda state: state.app.extensions.update(fetched=RecentlyFetched()))

# By their first bytes, since a sender chooses the name and the type. None of these can hold a script.
_PICTURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
    "image/bmp": rb"BM.{4}\x00{4}",
}
_PICTURE_NAME = re.compile(r"\.(png|jpe?g|jfif|gif|webp|bmp)$", re.IGNORECASE)


@pages.app_template_test()
def named_like_a_picture(name: str) -> bool:
    return bool(_PICTURE_NAME.search(name))


@pages.get("/cases/<case_id>/mails/<int:number>")
def original(case_id: str, number: int) -> str:
    case = desk().store.find(case_id)
    if not 1 <= number <= len(case.mails):
        abort(404, f"Case {case.id} has no mail {number}.")
    return render_template("original.html", case=case, original=_originals().original(case.mails[number - 1]))


@pages.get("/cases/<case_id>/attachments/<int:number>")
def attachment(case_id: str, number: int) -> Response:
    try:
        file = _originals().attachment(desk().store.find(case_id), number)
    except MailboxUnavailable as error:
        abort(503, error.plain)
    picture = next((kind for kind, start in _PICTURES.items() if re.match(start, file.data, re.DOTALL)), None)
    inline = bool(picture) and "inline" in request.args
    kind = picture or "application/octet-stream"
    response = send_file(BytesIO(file.data), kind, as_attachment=not inline, download_name=file.name)
    response.headers["Content-Security-Policy"] = "default-src 'none'; frame-ancestors 'none'; sandbox"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


def _originals() -> Originals:
    return Originals(desk().store, desk().settings, current_app.extensions["fetched"])
