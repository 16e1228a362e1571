"""What every source yields."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    image_bgr: np.ndarray
    stamp_s: float
    number: int
    """Counts from 1."""
    file_name: str


@dataclass(frozen=True)
class Source:
    frames: Generator[Frame, None, None]
    fps: float
    """The nominal rate. Tracking uses the stamps."""
    frame_count: int | None
    live: bool = False


def whole_nanoseconds(stamp_s: float) -> float:
    """Round as a ROS stamp does, so that a file gives the same tracks with and without ROS."""
    return round(stamp_s * 1e9) / 1e9
