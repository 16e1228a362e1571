"""Our own detectors: at native resolution for small objects, and shrunken for large ones."""

import cv2
import numpy as np

from uav_tracker.columns import Detections
from uav_tracker.detection.grid import SIDE_MULTIPLE_PX, core_radii, decode_grid
from uav_tracker.detection.merging import CLASSES, SCALE, SCORE, merge_candidates
from uav_tracker.detection.tiling import OVERLAP_PX, TileSchedule, cover
from uav_tracker.engines.description import ModelDescription
from uav_tracker.engines.engine import Engine
from uav_tracker.errors import InputError
from uav_tracker.limits import MAX_DETECTIONS

_WEAKEST_CELL = 0.1
_CORE_AREA = np.pi * 1.6**2
"""Objectness sums to this over an object's cells, in units of its core's radii."""
_SHRINK = 4
_SMALLEST_SHRUNKEN_PX = 0.9 * OVERLAP_PX / _SHRINK


class SpeckModel:
    def __init__(self, engine: Engine, min_score: float) -> None:
        signature = engine.signature
        description = ModelDescription.from_metadata(signature.metadata, signature.path)
        channels = signature.output_shapes[0][1:2]
        if description.decoder != "grid" or channels not in (
            (5 + len(description.classes),),
            (None,),
        ):
            raise InputError(
                f"{signature.path} is not a detector: it has {signature.shapes_in_words()}"
            )
        self.class_names = description.classes
        self._engine, self._min_score = engine, min_score
        merge_candidates(
            np.empty((0, CLASSES)), min_score
        )  # Compiles, before any frame is waiting.

    def detect(
        self, image_bgr: np.ndarray, stamp_s: float, schedule: TileSchedule | None
    ) -> Detections:
        height, width = image_bgr.shape[:2]
        windows = schedule.windows(width, height, stamp_s) if schedule else cover(width, height)
        found = [self._search(image_bgr, window) for window in windows.tolist()]
        scale = 1
        while max(image_bgr.shape[:2]) > 2 * OVERLAP_PX and min(image_bgr.shape[:2]) >= 2 * _SHRINK:
            rows, columns = image_bgr.shape[0] // _SHRINK, image_bgr.shape[1] // _SHRINK
            whole = image_bgr[: rows * _SHRINK, : columns * _SHRINK]
            image_bgr, scale = _halved(_halved(whole)), scale * _SHRINK
            coarse = self._search(image_bgr, [0, 0, columns, rows])
            coarse = coarse[(coarse[:, 2:4] - coarse[:, :2]).max(axis=1) > _SMALLEST_SHRUNKEN_PX]
            coarse[:, [0, 1, 2, 3, SCALE]] *= scale
            found.append(coarse)
        merged = merge_candidates(np.concatenate(found), self._min_score)[:MAX_DETECTIONS]
        # As float32, corners survive ROS's centre-and-size form exactly.
        boxes_xyxy = np.clip(merged[:, :4], 0, (width, height, width, height)).astype(np.float32)
        visible = (boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]).min(axis=1) >= 1
        if schedule:
            schedule.remember(boxes_xyxy)
        return Detections(
            boxes_xyxy[visible], merged[visible, SCORE], merged[visible, CLASSES:].argmax(axis=1)
        )

    def _search(self, image_bgr: np.ndarray, window: list[int]) -> np.ndarray:
        """Candidates in one window, without those that it cuts off and a neighbour sees whole."""
        left, top, right, bottom = window
        part = image_bgr[top:bottom, left:right]
        below, beside = (-side % SIDE_MULTIPLE_PX for side in part.shape[:2])
        if below or beside or not part.flags.c_contiguous:
            part = cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        output = self._engine.run(part[None])[0]
        boxes_xyxy, scores, odds = decode_grid(
            output, part.shape[1], min(self._min_score, _WEAKEST_CELL)
        )
        radii = core_radii(boxes_xyxy[:, 2:] - boxes_xyxy[:, :2], part.shape[1] // output.shape[2])
        shares = (part.shape[1] / output.shape[2]) ** 2 / (_CORE_AREA * radii.prod(axis=1))
        candidates = np.column_stack([boxes_xyxy, scores, shares, np.ones(len(scores)), odds])
        seams = np.array(window) != (0, 0, image_bgr.shape[1], image_bgr.shape[0])
        if seams.any():
            candidates[:, :4] += (left, top, left, top)
            cut = (candidates[:, :4] - window) * (1, 1, -1, -1) < 2
            candidates = candidates[~(cut & seams).any(axis=1)]
        return candidates


def _halved(image_bgr: np.ndarray) -> np.ndarray:
    """OpenCV has a fast path for exactly one half, and none for one quarter."""
    return cv2.resize(image_bgr, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
