"""Images and stamps in, tracks out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uav_tracker.columns import Tracks
from uav_tracker.detection.detector import Detector, Shot
from uav_tracker.pixels import as_bgr8
from uav_tracker.settings import PipelineSettings, TrackerSettings
from uav_tracker.tracking.tracker import Tracker


class ClassFilter:
    """Keeps the tracks of the wanted classes, or all of them if none is named."""

    def __init__(self, wanted: Sequence[str], class_names: Sequence[str]) -> None:
        self._is_wanted = np.array([name in wanted for name in class_names]) if wanted else None

    def __call__(self, tracks: Tracks) -> Tracks:
        return tracks if self._is_wanted is None else tracks[self._is_wanted[tracks.classes]]


class Pipeline:
    """One camera's detector and tracker. The keywords are those of `PipelineSettings`."""

    def __init__(self, **settings: Any) -> None:
        self.settings = PipelineSettings.parse(settings)
        self.detector = Detector(self.settings)
        self.class_names = self.detector.class_names
        self.settings.check_classes(self.class_names)
        self._filter = ClassFilter(self.settings.classes, self.class_names)
        self.tracker = Tracker(**self.settings.values(TrackerSettings))
        self.tracker.name_classes(self.class_names)
        self.tracker.warm_up(with_images=True)

    def step(self, image_bgr: np.ndarray, stamp_s: float) -> Tracks:
        image_bgr = as_bgr8(image_bgr)
        (detections,) = self.detector.detect([Shot(image_bgr, stamp_s, camera="")])
        return self._filter(self.tracker.update(detections, stamp_s, image_bgr))
