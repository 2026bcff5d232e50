"""Writes the examples' multilingual vectors to the file that ships with them: python -m bench.example_vectors"""

import numpy as np

from judgement import multilingual
from judgement.holds import foreign_meaning
from judgement.intent.foreign import shipped_texts
from judgement.requests import foreign as requests
from judgement.said.no_request import foreign_examples


def texts() -> list[str]:
    taught = [*foreign_meaning.examples(), *shipped_texts(), *foreign_examples(), *requests.foreign_examples()]
    return list(dict.fromkeys(taught))


if __name__ == "__main__":
    keys, vectors = [multilingual.key_of(text) for text in texts()], multilingual.rounded_vectors(texts())
    np.savez_compressed(multilingual.SHIPPED, keys=keys, vectors=vectors)
