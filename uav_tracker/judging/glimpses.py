"""The judge's pictures of an object, cut in the same way for training and for tracking."""

import cv2
import numpy as np

CROP_PX = 32
STAGE_PX = 48
"""A crop is cut from a stage, which leaves room to centre the object."""
SURROUNDINGS_PX = 128
LARGEST_BOX_PX = 28
"""A larger box is shrunk to this. A smaller one keeps the camera's own pixels."""

_MIDDLE = (STAGE_PX - 1) / 2
_BELL = np.exp(-(((np.arange(STAGE_PX, dtype=np.float32) - _MIDDLE) / 7) ** 2) / 2)
_NEARNESS = np.outer(_BELL, _BELL)


def grey_view(
    image_bgr: np.ndarray, centre: complex, scale: float, side_px: int
) -> tuple[np.ndarray, complex]:
    """A square with `scale` image pixels to each of its own, and the place of its true centre."""
    finer = 2 if scale > 1.5 else 1  # Sampling twice as finely takes out most aliasing.
    step, side = scale / finer, side_px * finer
    reach = step * (side - 1) / 2
    left, top = round(centre.real - 0.5 - reach), round(centre.imag - 0.5 - reach)
    view = cv2.warpAffine(
        image_bgr,
        np.array([[step, 0, left], [0, step, top]], float),
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    view = cv2.cvtColor(view, cv2.COLOR_BGR2GRAY)
    if finer > 1:
        view = cv2.resize(view, (side_px, side_px), interpolation=cv2.INTER_AREA)
    return view, complex(left + reach + 0.5, top + reach + 0.5)


def centred(stage: np.ndarray) -> tuple[np.ndarray, complex]:
    """A crop round what stands out near the stage's middle, and its offset from there.

    A box wanders by more than a far object moves in a second. This centre does not.
    """
    levels = stage.astype(np.float32)
    contrast = cv2.absdiff(cv2.blur(levels, (3, 3)), cv2.blur(levels, (15, 15))) * _NEARNESS
    _, peak = cv2.threshold(contrast, 0.5 * cv2.minMaxLoc(contrast)[1], 0, cv2.THRESH_TOZERO)
    moments = cv2.moments(peak * peak)
    x = y = _MIDDLE
    if moments["m00"] > 1e-3:
        x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    return cv2.getRectSubPix(stage, (CROP_PX, CROP_PX), (x, y)), complex(x - _MIDDLE, y - _MIDDLE)


def glimpse(image_bgr: np.ndarray, centre: complex, scale: float) -> tuple[np.ndarray, complex]:
    """The crop of an object near `centre`, and its exact place in the image."""
    stage, middle = grey_view(image_bgr, centre, scale, STAGE_PX)
    crop, offset = centred(stage)
    return crop, middle + scale * offset


def surroundings(image_bgr: np.ndarray, centre: complex, scale: float) -> np.ndarray:
    return grey_view(image_bgr, centre, scale * SURROUNDINGS_PX / CROP_PX, CROP_PX)[0]


def scale_for(span_px: float) -> float:
    return max(span_px / LARGEST_BOX_PX, 1.0)
