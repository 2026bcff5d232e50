import numpy as np
import pytest

from judgement import ridge

CHANCE = np.random.default_rng(0)
VECTORS = CHANCE.normal(size=(30, 8)).astype(np.float32)
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)
KERNEL = ridge.gaussian(VECTORS, VECTORS)
TARGETS = CHANCE.normal(size=(30, 3))


@pytest.mark.parametrize("targets", [TARGETS, TARGETS[:, 0]])
def test_a_function_for_the_kernel_gives_what_its_matrix_gives(targets):
    weights = np.linspace(1, 4, 30)
    exact = ridge.fit(KERNEL, targets, 0.5, weights)
    assert ridge.fit(KERNEL.dot, targets, 0.5, weights) == pytest.approx(exact, abs=0.05)


def test_a_weight_of_two_counts_an_example_twice():
    twice = [0, *range(30)]
    repeated = KERNEL[:, twice] @ ridge.fit(KERNEL[twice][:, twice], TARGETS[twice], 0.5)
    assert KERNEL @ ridge.fit(KERNEL, TARGETS, 0.5, [2] + [1] * 29) == pytest.approx(repeated, abs=1e-4)
