"""English stems, so that "exports" meets "exporting"."""

from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Of a word in lower case."""
    # A stemmer holds the word that it works on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
