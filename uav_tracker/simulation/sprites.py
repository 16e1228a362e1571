"""Small 3D models, drawn as sprites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

_OVERSAMPLING = 4
_SPAN = 2.9
"""A model's width, in its own units."""


@dataclass(frozen=True)
class Sprite:
    """Colours premultiplied by `alpha`, cropped to the object."""

    colours_bgr: np.ndarray
    alpha: np.ndarray

    def draw(self, image_bgr: np.ndarray, left: int, top: int) -> None:
        """Blend into `image_bgr`, leaving out what falls past its edges."""
        height, width = self.alpha.shape
        region = image_bgr[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        x, y = max(-left, 0), max(-top, 0)
        inside = np.s_[y : y + region.shape[0], x : x + region.shape[1]]
        blended = region * (1 - self.alpha[inside][..., None]) + self.colours_bgr[inside]
        region[:] = np.clip(blended + 0.5, 0, 255)


class Part(NamedTuple):
    """The convex hull of `points`, with x right, y down and z forward."""

    points: np.ndarray
    bgr: np.ndarray
    thickness: float = 0.0
    opacity: float = 1.0


def render(parts: Sequence[Part], span_px: float, yaw_pitch_roll_rad: Sequence[float]) -> Sprite:
    """Later parts cover earlier ones."""
    side, scale = int(1.2 * span_px) + 4, span_px * _OVERSAMPLING / _SPAN
    view = Rotation.from_euler("yxz", yaw_pitch_roll_rad).as_matrix()[:2].T * scale
    canvas = np.zeros((side * _OVERSAMPLING, side * _OVERSAMPLING, 4), np.uint8)
    for part in parts:
        outline = cv2.convexHull((part.points @ view + len(canvas) / 2).astype(np.int32))
        colour = (part.opacity * np.append(part.bgr, 255)).tolist()
        cv2.fillConvexPoly(canvas, outline, colour)
        cv2.polylines(canvas, [outline], True, colour, max(round(part.thickness * scale), 1))
    small = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)
    left, top, width, height = cv2.boundingRect(small[..., 3].copy())
    cropped = small[top : top + height, left : left + width].astype(np.float32)
    return Sprite(cropped[..., :3], cropped[..., 3] / 255)
