"""Kernel ridge regression. It has one solution and no random start, so equal examples give equal models.

`fit` gives a coefficient for each example and output. A prediction is `kernel(new, examples) @ coefficients`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from backends.encoders.inference import Vectors


def gaussian(first: Vectors, second: Vectors, sharpness: float = 1) -> Vectors:
    """The kernel between two sets of unit vectors: 1 for equal ones, and less the further apart they are."""
    return np.asarray(np.exp(sharpness * (first @ second.T - 1)), np.float32)


def fit(
    kernel: Vectors | Callable[[Vectors], Vectors], targets: ArrayLike, penalty: float, weights: ArrayLike = 1
) -> Vectors:
    """`targets` has a value or a row of them for each example, and `weights` a positive number.

    `kernel` is the matrix of all pairs of examples or, where that is too large, a function that multiplies by it.
    """
    wanted = np.asarray(targets, np.float32)
    columns = wanted.reshape(len(wanted), -1)
    penalties = penalty / np.broadcast_to(np.asarray(weights, np.float32), len(wanted))
    if not callable(kernel):
        return np.asarray(np.linalg.solve(kernel + np.diag(penalties), wanted), np.float32)
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import, and only training needs it

    def multiply(flat: Vectors) -> Vectors:
        given = flat.reshape(columns.shape)
        return np.ravel(kernel(given) + penalties[:, None] * given)

    system = LinearOperator((wanted.size, wanted.size), multiply, dtype=np.float32)
    solution, _ = cg(system, wanted.ravel(), atol=1e-3 * len(wanted) ** 0.5, maxiter=200)
    return np.asarray(solution, np.float32).reshape(wanted.shape)
