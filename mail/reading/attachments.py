"""Whether a mail's point is in an attachment, which the model cannot read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile

from basics.courtesies import is_sign_off

_FEW_WORDS = 12
_LOGO_BYTES = 20_000
_CARD = re.compile(r"\.(vcf|p7s|asc|sig)$|^att\d{3,6}\.(txt|html?)$", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|bmp|svg|webp)$", re.IGNORECASE)
LOGO = re.compile(r"logo|icon|banner|signat|badge|facebook|twitter|linkedin|instagram|youtube|^~wrd", re.IGNORECASE)
_SHOWS = (
    r"screen ?(shot|cap|grab|record)|\b(photo|picture|image|foto|imagen|immagine|imagem|bild|video)s?\b|bildschirmfoto"
    r"|\bcaptur[ae]|schermata|schermafb|zrzut|скрин|фото|スクリーンショット|画像|截图|截圖|스크린샷"
    r"|\b(see|shown?) (here|below|above)|\blike this|\bthis (error|is what|is how)"
)
_POINTS = re.compile(
    _SHOWS + r"|attach|enclos|\bpfa\b|\b(see|in|open) the (file|pdf|log|document|spreadsheet)|anhang|anbei|angeh[äa]ng"
    r"|beigef[üu]g|\banlage|ci-joint|pi[èe]ces? jointes?|adjunt|\banex|allegat"
    r"|bijlage|bijgevoegd|bifoga|vedl[ae]g|vedhæft"
    r"|liitte|załącz|příloz|příloh|mellékl|\bekte\b|вложен|прикреп|прилага|вкладен|添付|附件|첨부|مرفق|מצורף",
    re.IGNORECASE,
)
# Legal footers speak of "this mail and any attachments", and clients leave marks where a logo stood.
_NO_POINTER = re.compile(
    r"\b(any|its|all|and|including|or) (files? )?attach\w{0,9}|\[(cid|image):[^\]\n]{0,200}\]|https?://\S+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Attachment:
    name: str
    type: str = ""
    size: int = 0
    embedded: bool = False  # shown within the HTML
    load: Callable[[], bytes] | None = field(default=None, compare=False, repr=False)

    @property
    def is_picture(self) -> bool:
        return self.type.startswith("image/") or bool(_PICTURE.search(self.name))


def carrying_the_point(attachments: list[Attachment], subject: str, text: str) -> list[str]:
    """The names of those that a person should open."""
    if not attachments:
        return []
    text = _NO_POINTER.sub("", text)
    pointed_at = bool(_POINTS.search(f"{subject}\n{text}"))
    first, *others = text.split("\n")  # a mail may be just "Thanks!"
    own = " ".join([first, *takewhile(lambda line: not is_sign_off(line), others)])
    words = len(own.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", own)) // 2
    names = []
    for file in attachments:
        if _CARD.search(file.name) and words:
            continue
        if file.is_picture and LOGO.search(file.name) and words and (file.embedded or not pointed_at):
            continue
        if file.is_picture and file.embedded and file.size < _LOGO_BYTES:
            matters = pointed_at or not words
        else:
            matters = pointed_at or words < (_FEW_WORDS // 2 if "?" in own else _FEW_WORDS)
        if matters:
            names.append(file.name)
    return names
