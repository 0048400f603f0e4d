"""The keys of a hard head in two dimensions, kept as their upper convex hull.

A query (a, b) with b > 0 scores highest at a corner of that hull, and its scores along the hull rise and then fall.
A row of `points` is x, y, a stamp, and the values; the stamp is the last position, or for averages the number of
positions. `marks` holds the first row in use, the one after the last, and the row of the last insertion.
Searches gallop from where the last one ended, so a step takes constant time when keys and queries move slowly.
"""

from abacist.host import inline_kernel
from abacist.words import Array


@inline_kernel
def _is_before(points: Array, row: int, a: float, b: float, by_score: bool) -> bool:
    """Whether what is sought lies after `row`: the first x that is at least a, or the first highest score."""
    if by_score:
        return bool(a * points[row, 0] + b * points[row, 1] < a * points[row + 1, 0] + b * points[row + 1, 1])
    return bool(points[row, 0] < a)


@inline_kernel
def _gallop(points: Array, low: int, high: int, row: int, a: float, b: float, by_score: bool) -> int:
    """The first row from `low` that is not before what is sought, or `high`."""
    row, stride = max(low, min(high, row)), 1
    if row < high and _is_before(points, row, a, b, by_score):
        low = row + 1
        while low + stride <= high and _is_before(points, low + stride - 1, a, b, by_score):
            low, stride = low + stride, 2 * stride
        high = min(high, low + stride - 1)
    else:
        high = row
        while high - stride >= low and not _is_before(points, high - stride, a, b, by_score):
            high, stride = high - stride, 2 * stride
        low = max(low, high - stride + 1)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if _is_before(points, middle, a, b, by_score) else (low, middle)
    return low


@inline_kernel
def _sags(x0: float, y0: float, x1: float, y1: float, x2: float, y2: float) -> bool:
    """Whether the middle point is strictly below the line through the others. Points on it stay: they can tie."""
    return (y1 - y0) * (x2 - x1) < (y2 - y1) * (x1 - x0)


@inline_kernel
def insert(points: Array, marks: Array, x: float, y: float) -> int:
    """The row for this key, or -1 if it can never win. A new row has the stamp 0, and values that mean nothing."""
    low, high = marks[0], marks[1]
    left = right = _gallop(points, low, high, marks[2], x, 0.0, False)
    if right < high and points[right, 0] == x:
        if points[right, 1] >= y:
            marks[2] = right
            return right if points[right, 1] == y else -1
        right += 1
    elif low < left < high and _sags(points[left - 1, 0], points[left - 1, 1], x, y, points[left, 0], points[left, 1]):
        return -1
    while left - 2 >= low and _sags(
        points[left - 2, 0], points[left - 2, 1], points[left - 1, 0], points[left - 1, 1], x, y
    ):
        left -= 1
    while right + 1 < high and _sags(
        x, y, points[right, 0], points[right, 1], points[right + 1, 0], points[right + 1, 1]
    ):
        right += 1
    # One row takes the place of those from `left` to `right`, and the shorter side moves to fit.
    growth = 1 - (right - left)
    if left - low < high - right:
        _move(points, low, left, -growth)
        marks[0], left = low - growth, left - growth
    else:
        _move(points, right, high, growth)
        marks[1] = high + growth
    points[left, 0], points[left, 1], points[left, 2], marks[2] = x, y, 0, left
    return left


@inline_kernel
def _move(points: Array, first: int, stop: int, by: int) -> None:
    for offset in range(stop - first if by else 0):
        row = stop - 1 - offset if by > 0 else first + offset
        for column in range(points.shape[1]):
            points[row + by, column] = points[row, column]


@inline_kernel
def best(points: Array, marks: Array, hint: int, a: float, b: float) -> tuple[int, int, int]:
    """The first row with the highest score, the row after the last such, and the one among them with the top stamp."""
    first = latest = _gallop(points, marks[0], marks[1] - 1, hint, a, b, True)
    score, stop = a * points[first, 0] + b * points[first, 1], first + 1
    while stop < marks[1] and a * points[stop, 0] + b * points[stop, 1] == score:
        latest, stop = stop if points[stop, 2] > points[latest, 2] else latest, stop + 1
    return first, stop, latest
