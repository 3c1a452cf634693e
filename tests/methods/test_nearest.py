import numpy as np
import pytest
from scipy.spatial.distance import cdist

from farout.methods.rowwise.neighbours import NearestRows

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy": lambda rng, size: rng.standard_cauchy(size),
    "tied": lambda rng, size: rng.integers(0, 3, size) * 1.0,
    "a far, tight cluster": lambda rng, size: rng.normal(size=size) + 1e9 * (rng.random((size[0], 1)) < 0.3),
    "at the cap": lambda rng, size: np.where(rng.random(size) < 0.05, 1e15, rng.normal(size=size)),
}


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_neighbours_are_those_of_a_full_search(shape, precision):
    rng = np.random.default_rng(0)
    for size, columns, k in [(1, 4, 1), (7, 2, 7), (11, 5, 2), (500, 1, 5), (997, 8, 20), (300, 40, 3)]:
        reference, rows = SHAPES[shape](rng, (size, columns)), SHAPES[shape](rng, (200, columns))
        distances, places = NearestRows(reference).find(rows, k, precision)
        every = cdist(rows, reference)
        np.testing.assert_allclose(distances, np.sort(every)[:, :k], rtol=1e-3)
        np.testing.assert_allclose(distances, np.take_along_axis(every, places, axis=1), rtol=1e-12)
        assert (np.diff(np.sort(places)) > 0).all()
