"""The synthetic site's rig. It needs only the standard library, so a launch file can use it."""

import math
from typing import Any

SIZE = (640, 512)
FOCAL_PX = 750.0
_RADIUS_M = 40.0
_PITCH_RAD = 0.52


def camera_pose(index: int, count: int, scale: float) -> tuple[list[float], list[float]]:
    """The position and the quaternion of a camera on the ring that looks up at its middle."""
    bearing = 2 * math.pi * index / max(count, 3)
    position = [scale * _RADIUS_M * math.sin(bearing), -scale * _RADIUS_M * math.cos(bearing), 1.5]
    # A turn about x from looking straight up, and then one about the vertical.
    tilt, pan = (_PITCH_RAD - math.pi / 2) / 2, bearing / 2
    sin, cos = math.sin, math.cos
    turn = [cos(pan) * sin(tilt), sin(pan) * sin(tilt), sin(pan) * cos(tilt), cos(pan) * cos(tilt)]
    return [round(part, 6) for part in position], [round(part, 8) for part in turn]


def site_rig(count: int, scale: float = 1.0) -> dict[str, Any]:
    width, height, focal_px = (scale * length for length in (*SIZE, FOCAL_PX))
    cameras = []
    for index in range(count):
        position, turn = camera_pose(index, count, scale)
        cameras.append(
            {
                "name": f"camera{index + 1}",
                "size": [round(width), round(height)],
                "camera_matrix": [focal_px, 0, width / 2, 0, focal_px, height / 2, 0, 0, 1],
                "position": position,
                "orientation_xyzw": turn,
            }
        )
    polygon = [[scale * x, scale * y] for x, y in ((0, -8), (12, -8), (12, 8), (0, 8))]
    zone = {"name": "runway", "polygon": polygon, "max_z_m": 35 * scale, "classes": ["drone"]}
    return {"cameras": cameras, "zones": [zone]}
