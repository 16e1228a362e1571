"""Windows that cover a frame."""

import math

import numpy as np

from uav_tracker.detection.grid import SIDE_MULTIPLE_PX

WHOLE_FRAME_PIXELS = 1280 * 832
OVERLAP_PX = 128
"""An object up to this size is whole in some tile. Larger ones are found in a shrunken frame."""
_TILE_PX = 1088


def _starts(length: int) -> tuple[np.ndarray, int]:
    count = max(math.ceil((length - OVERLAP_PX) / (_TILE_PX - OVERLAP_PX)), 1)
    side = (
        math.ceil((length + (count - 1) * OVERLAP_PX) / count / SIDE_MULTIPLE_PX) * SIDE_MULTIPLE_PX
    )
    side = min(side, length)
    return np.linspace(0, length - side, count).astype(int), side


def cover(width: int, height: int) -> np.ndarray:
    """The cheapest windows (xyxy) to search a frame at once."""
    if width * height <= 2.1 * WHOLE_FRAME_PIXELS:
        return np.array([[0, 0, width, height]])
    return tiles(width, height)


def tiles(width: int, height: int) -> np.ndarray:
    """Overlapping windows of one size, each of about a megapixel at most."""
    if width * height <= WHOLE_FRAME_PIXELS:
        return np.array([[0, 0, width, height]])
    (lefts, tile_width), (tops, tile_height) = _starts(width), _starts(height)
    return np.array([[x, y, x + tile_width, y + tile_height] for y in tops for x in lefts])
