"""What the judge is shown of one track: a square of bytes with a plane for each exhibit."""

from collections.abc import Sequence

import numpy as np

from uav_tracker.judging.glimpses import CROP_PX

CROPS = 6
"""The first planes, oldest first."""
SURROUNDINGS, IS_THERMAL, CHART = range(CROPS, CROPS + 3)
PLANES = CHART + 1


def dossier(
    crops: Sequence[np.ndarray], surroundings: np.ndarray, is_thermal: bool, chart: np.ndarray
) -> np.ndarray:
    """Too few `crops` are repeated."""
    planes = np.empty((CROP_PX, CROP_PX, PLANES), np.uint8)
    for plane in range(CROPS):
        planes[..., plane] = crops[plane * len(crops) // CROPS]
    planes[..., SURROUNDINGS], planes[..., IS_THERMAL] = surroundings, is_thermal
    planes[..., CHART] = chart.reshape(CROP_PX, CROP_PX)
    return planes
