"""An object's path against the background, and the chart of it that the judge reads."""

from collections import deque

import numpy as np

STEP_S = 0.1
STEPS = 64
CHART_ROWS = 16
_AGES = np.arange(STEPS)
_EARLIER = np.minimum(_AGES + np.array([[1], [4], [12]]), STEPS - 1)
_LAGS_S = np.maximum(_EARLIER - _AGES, 1) * STEP_S


class Trail:
    """Rows of stamp, x, y and whether the background was in sight. The unit is a crop's pixel."""

    def __init__(self, length: int | None = STEPS) -> None:
        self.rows: deque[tuple[float, float, float, float]] = deque(maxlen=length)
        self._position, self._place, self._is_anchored = 0j, 0j, True

    def carry(self, motion: tuple[complex, complex] | None) -> None:
        """Take in a frame's `BackgroundFlow`."""
        if motion:
            self._place += motion[0] + motion[1] * self._place
        else:
            self._is_anchored = False

    def add(self, stamp_s: float, place: complex, scale: float) -> None:
        if self.rows:
            self._position += (place - self._place) / scale
        self.rows.append((stamp_s, self._position.real, self._position.imag, self._is_anchored))
        self._place, self._is_anchored = place, True


def chart(rows: np.ndarray) -> np.ndarray:
    """Bytes with a column for each step back in time: speeds and swerves over three spans."""
    stamps_s = rows[-1, 0] - STEP_S * _AGES
    count = np.count_nonzero(stamps_s > rows[0, 0] - STEP_S / 2)
    path = np.interp(stamps_s, rows[:, 0], rows[:, 1] + 1j * rows[:, 2])
    path -= path[0]
    velocities = (path - path[_EARLIER]) / _LAGS_S
    before = np.take_along_axis(velocities, _EARLIER, axis=1)
    is_known = count > _EARLIER
    swerves = np.abs(velocities - before) * np.take_along_axis(is_known, _EARLIER, axis=1)
    values = np.vstack(
        [
            np.abs(velocities.real) * is_known,
            np.abs(velocities.imag) * is_known,
            swerves,
            30 * swerves / (np.abs(velocities) + np.abs(before) + 1),
            2 * np.abs(path - path[count - 1] * _AGES / max(count - 1, 1)),
            np.abs(path),
            30 * np.interp(stamps_s, rows[:, 0], rows[:, 3]),
            np.full(STEPS, 30),
        ]
    )
    values[:, count:] = 0
    return np.minimum(40 * np.log1p(values) + 0.5, 255).astype(np.uint8)
