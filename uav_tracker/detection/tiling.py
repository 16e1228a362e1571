"""Where to look in a frame that is too large to search whole every time."""

import math

import numpy as np

from uav_tracker.detection.grid import SIDE_MULTIPLE_PX

WHOLE_FRAME_PIXELS = 1280 * 832
OVERLAP_PX = 128
"""An object up to this size is whole in some tile. Larger ones are found in a shrunken frame."""
_TILE_PX = 1088
_FOCUS_PX = 256
_FOCUS_MARGIN_PX = 56
_FOCUS_MEMORY_S = 0.5


def _starts(length: int) -> tuple[np.ndarray, int]:
    count = max(math.ceil((length - OVERLAP_PX) / (_TILE_PX - OVERLAP_PX)), 1)
    side = (
        math.ceil((length + (count - 1) * OVERLAP_PX) / count / SIDE_MULTIPLE_PX) * SIDE_MULTIPLE_PX
    )
    side = min(side, length)
    return np.linspace(0, length - side, count).astype(int), side


def cover(width: int, height: int) -> np.ndarray:
    """Windows (xyxy) of one size that cover a frame, overlapping."""
    if width * height <= 2.1 * WHOLE_FRAME_PIXELS:
        return np.array([[0, 0, width, height]])
    return _tiles(width, height)


def _tiles(width: int, height: int) -> np.ndarray:
    (lefts, tile_width), (tops, tile_height) = _starts(width), _starts(height)
    return np.array([[x, y, x + tile_width, y + tile_height] for y in tops for x in lefts])


class TileSchedule:
    """One camera's plan: round recent detections in every frame, and the tiles in rotation."""

    def __init__(self, scan_period_s: float) -> None:
        self._period_s = scan_period_s
        self._size = (0, 0)
        self._stamp_s = -math.inf
        self._tiles = np.empty((0, 4), int)
        self._searched_s = np.empty(0)
        self._recent = np.empty((0, 3))  # x, y and stamp

    def windows(self, width: int, height: int, stamp_s: float) -> np.ndarray:
        if width * height <= WHOLE_FRAME_PIXELS:
            return cover(width, height)
        dt, self._stamp_s = stamp_s - self._stamp_s, stamp_s
        if (width, height) != self._size or not 0 < dt < self._period_s:
            self._size, self._tiles = (width, height), _tiles(width, height)
            self._searched_s, self._recent = np.full(len(self._tiles), stamp_s), np.empty((0, 3))
            return cover(width, height)
        # An even share of the tiles, and any other that would be overdue by the next frame.
        share = math.ceil(len(self._tiles) / math.floor(self._period_s / dt + 1e-6))
        overdue = np.count_nonzero(self._searched_s < stamp_s + dt - self._period_s - 1e-6)
        due = np.argsort(self._searched_s, kind="stable")[: max(share, overdue)]
        budget = 0.8 * width * height - len(due) * np.prod(self._tiles[0, 2:])
        focus = self._focus(budget / _FOCUS_PX**2)
        if focus is None:
            self._searched_s[:] = stamp_s
            return cover(width, height)
        self._searched_s[due] = stamp_s
        return np.vstack([self._tiles[due], *focus])

    def remember(self, boxes_xyxy: np.ndarray) -> None:
        """Note what was found in the frame just planned."""
        if not len(self._tiles):
            return
        centres = (boxes_xyxy[:, :2] + boxes_xyxy[:, 2:]) / 2
        old = self._recent[self._recent[:, 2] > self._stamp_s - _FOCUS_MEMORY_S]
        # A place is kept only until the object is seen again nearby.
        replaced = (np.abs(old[:, None, :2] - centres).max(axis=2) < _FOCUS_PX / 2).any(axis=1)
        new = np.column_stack([centres, np.full(len(centres), self._stamp_s)])
        self._recent = np.vstack([new, old[~replaced]])[:500]

    def _focus(self, most: float) -> list[np.ndarray] | None:
        """Windows that hold every recent place, or None if that takes more than `most`."""
        places = self._recent[:, :2]
        windows: list[np.ndarray] = []
        size = np.minimum(_FOCUS_PX, self._size)
        while len(places) and len(windows) <= most:
            corner = np.clip(places[0] - size / 2, 0, self._size - size).astype(int)
            windows.append(np.concatenate([corner, corner + size]))
            places = places[np.abs(places - places[0]).max(axis=1) > _FOCUS_MARGIN_PX]
        return windows if len(windows) <= most else None
