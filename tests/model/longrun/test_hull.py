"""The convex hull of a hard head's keys."""

import numpy as np
import pytest

from abacist.model.longrun import hull


@pytest.mark.parametrize("spread", [3, 12, 200])
def test_the_hull_finds_what_a_scan_finds(spread):
    rng = np.random.default_rng(spread)
    xs = rng.integers(-spread, spread, 400)
    depths = np.abs(xs) if spread < 100 else xs**2
    keys = np.stack((xs, rng.integers(-2, 2, len(xs)) - depths), axis=1).astype(float)
    memory = hull.Hull(value_width=0)
    hint = 0
    for time, key in enumerate(keys):
        memory.make_room(1)
        row = hull.insert(memory.points, memory.marks, *key)
        if row != hull.NEVER_BEST:
            memory.points[row, hull.STAMP] = time
        query = rng.integers((-2 * spread, 1), (2 * spread, 4)).astype(float)
        hint, _, row = hull.best(memory.points, memory.marks, hint, *query)
        assert memory.points[row, hull.STAMP] == time - (keys[: time + 1] @ query)[::-1].argmax()
