"""Synthetic multirotors, drawn from a small 3D model."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

_OVERSAMPLING = 4
_CIRCLE = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_RING = np.stack([np.cos(_CIRCLE), np.zeros(12), np.sin(_CIRCLE)], axis=1)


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


@dataclass(frozen=True)
class Airframe:
    """Lengths are in arm lengths, with x right, y down and z forward."""

    rotor_count: int
    body_radius: float
    body_height: float
    arm_thickness: float
    leg_length: float
    rotor_opacity: float
    body_bgr: tuple[float, ...]
    arm_bgr: tuple[float, ...]

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Airframe":
        grey = rng.uniform(10, 80) if rng.random() < 0.5 else rng.uniform(200, 255)
        plain = tuple(np.clip(grey + rng.normal(0, 6, 3), 0, 255))
        return cls(
            rotor_count=4 if rng.random() < 0.85 else 6,
            body_radius=rng.uniform(0.25, 0.55),
            body_height=rng.uniform(0.12, 0.36),
            arm_thickness=rng.uniform(0.08, 0.18),
            leg_length=rng.uniform(0.1, 0.95),
            rotor_opacity=rng.uniform(0.0, 0.7) ** 2,
            body_bgr=plain if rng.random() < 0.75 else tuple(rng.uniform(0, 230, 3)),
            arm_bgr=plain,
        )

    def sprite(self, span_px: float, yaw_rad: float, pitch_rad: float, roll_rad: float) -> Sprite:
        side = int(span_px) + 4
        scale = span_px * _OVERSAMPLING / 2.9
        view = Rotation.from_euler("yxz", [yaw_rad, pitch_rad, roll_rad]).as_matrix()[:2].T * scale
        canvas = np.zeros((side * _OVERSAMPLING, side * _OVERSAMPLING, 4), np.uint8)

        def solid(points: np.ndarray, bgr: tuple[float, ...], opacity: float = 1.0) -> None:
            outline = cv2.convexHull((points @ view + len(canvas) / 2).astype(np.int32))
            cv2.fillConvexPoly(canvas, outline, [opacity * value for value in (*bgr, 255)])

        def rod(start: np.ndarray, end: np.ndarray, thickness: float) -> None:
            a, b = (np.stack([start, end]) @ view + len(canvas) / 2).astype(int).tolist()
            cv2.line(canvas, a, b, (*self.arm_bgr, 255), max(round(thickness * scale), 1))

        down = np.array([0.0, 1.0, 0.0])
        motors = _RING[:: len(_RING) // self.rotor_count]
        for motor in motors:
            solid(motor - 0.18 * down + 0.45 * _RING, self.arm_bgr, self.rotor_opacity)
        for motor in motors:
            rod(0 * motor, motor, self.arm_thickness)
            rod(motor - 0.14 * down, motor + 0.06 * down, self.arm_thickness * 1.4)
            rod(0.3 * motor, 0.45 * motor + self.leg_length * down, self.arm_thickness / 2)
        waist, lid = self.body_radius * _RING, self.body_height * down
        solid(np.vstack([waist, 0.6 * waist - lid, 0.6 * waist + 1.3 * lid]), self.body_bgr)
        if self.leg_length > 0.5:  # Long legs make room for a camera.
            shaded = tuple(0.6 * value for value in self.body_bgr)
            solid(
                np.vstack([0.35 * waist + lid, 0.35 * waist + 0.7 * self.leg_length * down]), shaded
            )

        small = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)
        left, top, width, height = cv2.boundingRect(small[..., 3].copy())
        cropped = small[top : top + height, left : left + width].astype(np.float32)
        return Sprite(cropped[..., :3], cropped[..., 3] / 255)
