"""Questions that ask the same thing in different words."""

from collections.abc import Sequence

import numpy as np

from backends.encoders.inference import embed
from basics.asking import said_and_asked

_ALIKE = 0.5  # the least mean similarity between two groups that become one


def group_questions(texts: Sequence[str]) -> list[list[int]]:
    """Places in `texts`: the largest group first, and in each the most typical member first.

    A text's first line may be its subject. Memory grows with the square of the count: about 100 MB for 3,000.
    """
    if len(texts) < 2:
        return [[0]] if texts else []
    from scipy.cluster.hierarchy import fcluster, linkage

    # Without greetings and signatures, which would group mail by its writer.
    vectors = embed([said_and_asked(text)[1] or text for text in texts])
    # Average linkage, because a chain of near neighbours can lead from any topic to any other.
    labels = fcluster(linkage(vectors, "average", "cosine").clip(min=0), 1 - _ALIKE, "distance")
    groups = []
    for label in dict.fromkeys(labels):
        members = np.flatnonzero(labels == label)
        typicality = (vectors[members] @ vectors[members].mean(axis=0)).round(5)
        groups.append(members[np.argsort(-typicality, kind="stable")].tolist())
    return sorted(groups, key=len, reverse=True)
