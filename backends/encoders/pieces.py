"""Cuts text for the multilingual encoder. Its 250,000 pieces would take 300 MB in the other encoders' tokenizer."""

from pathlib import Path

FILE = "sentencepiece.bpe.model"
_START, _END, _UNKNOWN = 0, 2, 3


class Pieces:
    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor  # type: ignore[import-untyped,unused-ignore]

        self._processor = SentencePieceProcessor(str(folder / FILE))

    def ids(self, text: str, max_tokens: int) -> tuple[int, ...]:
        """As XLM-RoBERTa numbers them: one higher than SentencePiece, whose 0 is the unknown piece."""
        pieces = self._processor.encode(text.encode(errors="replace").decode())[: max_tokens - 2]
        return (_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END)
