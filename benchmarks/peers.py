"""Other trackers, behind the interface of `common.Ours`."""

import logging
import os
from functools import partial

import numpy as np

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_VERBOSE": "0"}

import boxmot
import supervision
import trackers
from ultralytics.engine.results import Boxes
from ultralytics.trackers.track import TRACKER_MAP
from ultralytics.utils import YAML, IterableSimpleNamespace
from ultralytics.utils.checks import check_yaml

logging.disable(logging.INFO)


def _table(detections):
    columns = [detections.boxes_xyxy, detections.scores, detections.classes]
    return np.column_stack(columns).astype(np.float32)


class _TableReader:
    def read(self, table):
        return (table[:, 4], table[:, :4]) if len(table) else (np.empty(0), np.empty((0, 4)))


class Ultralytics(_TableReader):
    def __init__(self, name, fps, with_images):
        options = YAML.load(check_yaml(f"{name}.yaml")) | {"with_reid": False}
        if not with_images:
            options["gmc_method"] = None
        self._tracker = TRACKER_MAP[name](args=IterableSimpleNamespace(**options))

    def convert(self, detections):
        return Boxes(_table(detections), (0, 0))

    def update(self, boxes, stamp_s, image):
        return self._tracker.update(boxes, image)


class BoxMot(_TableReader):
    def __init__(self, name, fps, with_images):
        options = {} if name == "ByteTrack" else {"use_cmc": with_images, "use_embeddings": False}
        if name != "OccluBoost":
            options["frame_rate"] = round(fps)
        self._tracker = getattr(boxmot, name)(**options)

    def convert(self, detections):
        return _table(detections)

    def update(self, table, stamp_s, image):
        return self._tracker.update(table, image)


class Roboflow:
    def __init__(self, name, fps, with_images, lowered=False):
        options = (
            {"track_activation_threshold": 0.45, "high_conf_det_threshold": 0.35} if lowered else {}
        )
        self._takes_images = name == "BoTSORTTracker" and with_images
        if name == "BoTSORTTracker":
            options["enable_cmc"] = with_images
        self._tracker = getattr(trackers, name)(frame_rate=fps, **options)

    def convert(self, detections):
        return supervision.Detections(
            detections.boxes_xyxy, confidence=detections.scores, class_id=detections.classes
        )

    def update(self, detections, stamp_s, image):
        return self._tracker.update(detections, image if self._takes_images else None)

    def read(self, found):
        return found.tracker_id[found.tracker_id >= 0], found.xyxy[found.tracker_id >= 0]


PEERS = {
    **{
        f"Ultralytics {name}": partial(Ultralytics, name)
        for name in ("bytetrack", "botsort", "tracktrack")
    },
    **{f"BoxMOT {name}": partial(BoxMot, name) for name in ("ByteTrack", "BotSort", "OccluBoost")},
    "Roboflow ByteTrack": partial(Roboflow, "ByteTrackTracker"),
    "Roboflow ByteTrack, lowered": partial(Roboflow, "ByteTrackTracker", lowered=True),
    "Roboflow C-BIoU": partial(Roboflow, "CBIoUTracker"),
    "Roboflow BoT-SORT, lowered": partial(Roboflow, "BoTSORTTracker", lowered=True),
}
