"""A denser form for small records, which are mostly zeros and rows that repeat the one above.

Each row is XORed with the row above it. Then each 8 bytes become a byte whose bits say which of
them are not zero, followed by those.
"""

import numpy as np

from tastedrift.models.kernel import Rows, kernel


@kernel
def to_differences(rows: Rows, width: int) -> None:
    for i in range(len(rows) - 1, width - 1, -1):
        rows[np.uint64(i)] ^= rows[np.uint64(i - width)]


@kernel
def from_differences(rows: Rows, width: int) -> None:
    for i in range(width, len(rows)):
        rows[np.uint64(i)] ^= rows[np.uint64(i - width)]


@kernel
def drop_zeros(source: Rows, target: Rows) -> int:
    """Returns the length written. `source` is a multiple of 8 long, and `target` an eighth more."""
    end = 0
    for start in range(0, len(source), 8):
        mask, mask_at, end = 0, end, end + 1
        for bit in range(8):
            byte = target[np.uint64(end)] = source[np.uint64(start + bit)]
            mask, end = mask | int(byte != 0) << bit, end + int(byte != 0)
        target[np.uint64(mask_at)] = mask
    return end


@kernel
def restore_zeros(source: Rows, target: Rows) -> int:
    """Returns the length written, or -1 if `source` is cut short or `target` too small."""
    place, end, last = 0, 0, len(source) - 1
    while place <= last and end + 8 <= len(target):
        mask, place = int(source[np.uint64(place)]), place + 1
        for bit in range(8):
            kept = mask >> bit & 1
            target[np.uint64(end + bit)] = int(source[np.uint64(min(place, last))]) * kept
            place += kept
        end += 8
    return end if place == len(source) else -1
