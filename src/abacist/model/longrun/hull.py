"""The keys of a hard head in two dimensions, kept as their upper convex hull.

A query (a, b) with b > 0 scores highest at a corner of that hull, and its scores along the hull rise and then fall.
Searches gallop from where the last one ended, so a step takes constant time when keys and queries move slowly.
"""

import numpy as np

from abacist.host import inline_kernel
from abacist.words import Array

X, Y, STAMP, VALUES = range(4)
"""The columns of `points`: a key, its stamp, and the first of its values.

The stamp is the last position that had this key or, for a head that averages, the number of such positions.
"""
LOW, HIGH, INSERTED = range(3)
"""The entries of `marks`: the first row in use, the row after the last, and the row of the last insertion."""

NEVER_BEST = -1


class Hull:
    """The memory of a hull. The rows in use are sorted by x, and lie in the middle so that either end can grow."""

    def __init__(self, value_width: int) -> None:
        self.points: Array = np.empty((0, VALUES + value_width))
        self.marks: Array = np.zeros(3, np.int64)

    def make_room(self, insertions: int) -> None:
        """Leave at least this many free rows at each end."""
        low, high = self.marks[LOW], self.marks[HIGH]
        if insertions <= low and high + insertions <= len(self.points):
            return
        used = high - low
        spare = 2 * insertions + used
        larger = np.empty((spare + used + spare, self.points.shape[1]))
        larger[spare : spare + used] = self.points[low:high]
        self.points = larger
        self.marks += spare - low


@inline_kernel
def insert(points: Array, marks: Array, x: float, y: float) -> int:
    """The row for this key, or NEVER_BEST. A new row has the stamp 0, and values that mean nothing."""
    low, high = marks[LOW], marks[HIGH]
    # The new key will take the place of the rows from `left` up to `right`.
    left = right = _gallop(points, low, high, marks[INSERTED], x, 0.0, False)
    if right < high and points[right, X] == x:
        if points[right, Y] >= y:
            marks[INSERTED] = right
            return right if points[right, Y] == y else NEVER_BEST
        right += 1
    elif low < left < high and _is_below(
        points[left - 1, X], points[left - 1, Y], x, y, points[left, X], points[left, Y]
    ):
        return NEVER_BEST
    while left - 2 >= low and _is_below(
        points[left - 2, X], points[left - 2, Y], points[left - 1, X], points[left - 1, Y], x, y
    ):
        left -= 1
    while right + 1 < high and _is_below(
        x, y, points[right, X], points[right, Y], points[right + 1, X], points[right + 1, Y]
    ):
        right += 1
    row = _replace_by_one_row(points, marks, left, right)
    points[row, X] = x
    points[row, Y] = y
    points[row, STAMP] = 0
    marks[INSERTED] = row
    return row


@inline_kernel
def best(points: Array, marks: Array, hint: int, a: float, b: float) -> tuple[int, int, int]:
    """The first row with the highest score, the row after the last such, and the one among them with the top stamp.

    The search starts at the row `hint`, which may be any number.
    """
    first = _gallop(points, marks[LOW], marks[HIGH] - 1, hint, a, b, True)
    score = a * points[first, X] + b * points[first, Y]
    latest = first
    stop = first + 1
    while stop < marks[HIGH] and a * points[stop, X] + b * points[stop, Y] == score:
        if points[stop, STAMP] > points[latest, STAMP]:
            latest = stop
        stop += 1
    return first, stop, latest


@inline_kernel
def _is_below(x0: float, y0: float, x1: float, y1: float, x2: float, y2: float) -> bool:
    """Whether the middle point is strictly below the line through the others. Points on it stay: they can tie."""
    return (y1 - y0) * (x2 - x1) < (y2 - y1) * (x1 - x0)


@inline_kernel
def _is_before(points: Array, row: int, a: float, b: float, by_score: bool) -> bool:
    """Whether `row` comes before the target: the first highest score for (a, b), or else the first x from a up."""
    if by_score:
        return bool(a * points[row, X] + b * points[row, Y] < a * points[row + 1, X] + b * points[row + 1, Y])
    return bool(points[row, X] < a)


@inline_kernel
def _gallop(points: Array, low: int, high: int, hint: int, a: float, b: float, by_score: bool) -> int:
    """The first row from `low` that is not before the target, or `high`.

    Strides that double in length lead from `hint` past the target, and a binary search finds it in the last stride.
    """
    row = max(low, min(high, hint))
    stride = 1
    if row < high and _is_before(points, row, a, b, by_score):
        low = row + 1
        while low + stride <= high and _is_before(points, low + stride - 1, a, b, by_score):
            low += stride
            stride *= 2
        high = min(high, low + stride - 1)
    else:
        high = row
        while high - stride >= low and not _is_before(points, high - stride, a, b, by_score):
            high -= stride
            stride *= 2
        low = max(low, high - stride + 1)
    while low < high:
        middle = (low + high) >> 1
        if _is_before(points, middle, a, b, by_score):
            low = middle + 1
        else:
            high = middle
    return low


@inline_kernel
def _replace_by_one_row(points: Array, marks: Array, left: int, right: int) -> int:
    """Put one free row in place of those from `left` up to `right`, and return it. The shorter side moves to fit."""
    low, high = marks[LOW], marks[HIGH]
    growth = 1 - (right - left)
    if left - low < high - right:
        _move(points, low, left, -growth)
        marks[LOW] = low - growth
        return left - growth
    _move(points, right, high, growth)
    marks[HIGH] = high + growth
    return left


@inline_kernel
def _move(points: Array, first: int, stop: int, by: int) -> None:
    """Shift the rows from `first` up to `stop`, in an order that overwrites none before it has moved."""
    if by == 0:
        return
    for offset in range(stop - first):
        row = stop - 1 - offset if by > 0 else first + offset
        for column in range(points.shape[1]):
            points[row + by, column] = points[row, column]
