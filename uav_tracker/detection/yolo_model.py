"""Users' own ONNX exports of YOLOv5, v8, 11 and 26, prepared and decoded as their exporter does."""

import ast
import math
from collections.abc import Callable

import cv2
import numpy as np

from uav_tracker.boxes import ltwh_from_xyxy, xyxy_from_cxcywh
from uav_tracker.columns import Detections
from uav_tracker.detection.tiling import TileSchedule
from uav_tracker.engines.engine import Engine
from uav_tracker.errors import InputError
from uav_tracker.limits import MAX_DETECTIONS

_NMS_IOU = 0.7
_V5_NMS_IOU = 0.45
_STRIDE_SETS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))


class YoloModel:
    def __init__(self, engine: Engine, min_score: float) -> None:
        self._engine, self._min_score = engine, min_score
        signature = engine.signature
        shape = signature.input_shapes[0]
        if (
            len(signature.input_shapes) != 1
            or len(shape) != 4
            or shape[1] not in (1, 3)
            or signature.input_dtype.kind != "f"
        ):
            raise self._refusal("a detector takes one batch of float images, channels first")
        if (task := signature.metadata.get("task", "detect")) != "detect":
            raise self._refusal(f"its task is '{task}', not 'detect'")
        try:
            names = ast.literal_eval(signature.metadata["names"])
            self.class_names = tuple(str(names[index]) for index in range(len(names)))
            self._stride = int(signature.metadata.get("stride", 32))
            height, width = map(int, ast.literal_eval(signature.metadata.get("imgsz", "640, 640")))
        except (LookupError, ValueError, SyntaxError, TypeError) as error:
            raise self._refusal("its metadata has no readable class 'names'") from error
        self._batch, self._channels = shape[0] or 1, shape[1]
        self._is_dynamic = shape[2] is None or shape[3] is None
        self._size_wh = np.array([shape[3] or width, shape[2] or height])
        self._decode = self._choose_decoder()

    def detect(
        self, image_bgr: np.ndarray, stamp_s: float, schedule: TileSchedule | None
    ) -> Detections:
        """The frame is shrunk to the model's size, which is the scale that it was trained at."""
        size = np.array(image_bgr.shape[1::-1])
        gain = (self._size_wh / size).min()
        scaled = np.maximum(np.round(size * gain), 1).astype(int)
        padding = self._size_wh - scaled
        if self._is_dynamic:
            padding = -scaled % self._stride
        (left, top), (right, bottom) = (padding // 2).tolist(), (padding - padding // 2).tolist()
        resized = cv2.resize(image_bgr, scaled.tolist())
        padded = cv2.copyMakeBorder(
            resized, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(114,) * 3
        )
        found = self._decode(self._run(padded))[:MAX_DETECTIONS]
        boxes_xyxy = np.clip(
            (found.boxes_xyxy - (left, top, left, top)) / gain, 0, np.tile(size, 2)
        )
        return Detections(boxes_xyxy.astype(np.float32), found.scores, found.classes)

    def _run(self, image_bgr: np.ndarray) -> np.ndarray:
        planes = (
            cv2.split(image_bgr)[::-1]
            if self._channels == 3
            else [cv2.cvtColor(image_bgr, cv2.COLOR_BGR2GRAY)]
        )
        batch = np.zeros(
            (self._batch, self._channels, *image_bgr.shape[:2]), self._engine.signature.input_dtype
        )
        for plane, channel in zip(planes, batch[0], strict=True):
            np.multiply(plane, np.float32(1 / 255), out=channel)
        return self._engine.run(batch)[0].astype(np.float32, copy=False)

    def _choose_decoder(self) -> Callable[[np.ndarray], Detections]:
        """Shape alone cannot tell a one-class v5 from a list of boxes; the number of rows can."""
        width, height = self._size_wh.tolist()
        shape, count = (
            self._run(np.zeros((height, width, 3), np.uint8)).shape,
            len(self.class_names),
        )
        cells = [
            sum(math.ceil(width / s) * math.ceil(height / s) for s in strides)
            for strides in _STRIDE_SETS
        ]
        if shape in [(4 + count, n) for n in cells]:
            return self._decode_raw
        if self._engine.signature.metadata.get("end2end") != "True" and shape in [
            (3 * n, 5 + count) for n in cells
        ]:
            return self._decode_v5
        if len(shape) == 2 and shape[1] == 6:
            return self._decode_final
        raise self._refusal(f"the output is no known YOLO layout for {count} classes")

    def _decode_raw(self, output: np.ndarray) -> Detections:
        rows = output[:, output[4:].max(axis=0) >= self._min_score].T
        return self._suppress(rows[:, :4], rows[:, 4:], _NMS_IOU)

    def _decode_v5(self, output: np.ndarray) -> Detections:
        rows = output[output[:, 4] >= self._min_score]
        return self._suppress(rows[:, :4], rows[:, 5:] * rows[:, 4:5], _V5_NMS_IOU)

    def _decode_final(self, output: np.ndarray) -> Detections:
        rows = output[output[:, 4] >= self._min_score]
        if ((rows[:, 5] < 0) | (rows[:, 5] >= len(self.class_names))).any():
            raise self._refusal("the output's last column is not a class index")
        return Detections(rows[:, :4], rows[:, 4], rows[:, 5])

    def _suppress(
        self, boxes_cxcywh: np.ndarray, class_scores: np.ndarray, iou: float
    ) -> Detections:
        found = Detections(
            xyxy_from_cxcywh(boxes_cxcywh), class_scores.max(axis=1), class_scores.argmax(axis=1)
        )
        kept = cv2.dnn.NMSBoxesBatched(
            ltwh_from_xyxy(found.boxes_xyxy).tolist(),
            found.scores.tolist(),
            found.classes.tolist(),
            self._min_score,
            iou,
        )
        return found[np.array(kept, int)]

    def _refusal(self, reason: str) -> InputError:
        signature = self._engine.signature
        return InputError(
            f"{signature.path} cannot be decoded: {reason}; it has {signature.shapes_in_words()}"
        )
