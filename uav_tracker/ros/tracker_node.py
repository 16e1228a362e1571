"""Any Detection2DArray in, `tracks` and `overlay` out. Each camera has its own tracker."""

import secrets
import time
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray, LabelInfo

from uav_tracker.columns import Detections, Tracks
from uav_tracker.errors import InputError
from uav_tracker.io.cdr import Boxes, Header, pack_boxes, unpack_boxes
from uav_tracker.io.drawing import Painter
from uav_tracker.limits import MAX_CLASSES
from uav_tracker.ros.clock import CameraClock
from uav_tracker.ros.inputs import Input, steady_timer
from uav_tracker.ros.messages import header_of, image_message, jpeg_message, pixels_of
from uav_tracker.ros.node import LATCHED, RESULT_DEPTH, SettingsNode
from uav_tracker.ros.pairing import Pairing
from uav_tracker.ros.settings import TrackerNodeSettings
from uav_tracker.settings import TrackerSettings
from uav_tracker.tracking.tracker import Tracker

_IMAGE_DEPTH = 30


class TrackerNode(SettingsNode):
    def __init__(self) -> None:
        super().__init__("tracker_node")
        settings = self.read_settings(TrackerNodeSettings)
        prefixes = self.camera_prefixes(settings.cameras)
        trackers = [Tracker(**settings.values(TrackerSettings)) for _ in prefixes]
        trackers[0].warm_up(settings.use_images)
        for tracker in trackers[1:] if settings.use_images else []:
            tracker.embedder = trackers[0].embedder
        self._cameras = [
            _Camera(self, p, t, settings) for p, t in zip(prefixes, trackers, strict=True)
        ]


class _Camera:
    def __init__(
        self, node: SettingsNode, prefix: str, tracker: Tracker, settings: TrackerNodeSettings
    ) -> None:
        self._node, self._tracker, self._wanted = node, tracker, settings.classes
        topic = node.resolve_topic_name(prefix + "tracks", only_expand=True)
        camera = ".".join(topic.split("/")[1:-1]) or "camera"
        self._id_prefix = f"{camera}/{secrets.token_hex(4)}/"
        self._class_indices: dict[str, int] = {}
        self._has_started = False
        self._pairing, self._painter = Pairing(settings.image_wait_s), Painter()

        self._tracks = node.create_publisher(Detection2DArray, prefix + "tracks", RESULT_DEPTH)
        overlay = node.create_publisher(Image, prefix + "overlay", 1)
        compressed = node.create_publisher(CompressedImage, f"{overlay.topic_name}/compressed", 1)
        self._overlays = [(overlay, image_message), (compressed, jpeg_message)]
        self._timeout = steady_timer(node, 0.02, self._drain)
        self._images = None
        if settings.use_images:
            self._images = Input(
                node, prefix + "image", Image, _IMAGE_DEPTH, self._on_image, needed=False
            )
        self._detections = Input(
            node, prefix + "detections", Detection2DArray, RESULT_DEPTH, self._on_detections
        )
        self._clock = CameraClock(self._detections.topic)
        if self._wanted:
            node.create_subscription(LabelInfo, prefix + "label_info", self._on_labels, LATCHED)

    def _on_labels(self, message: Any) -> None:
        names = [one.class_name for one in message.class_map]
        if unknown := set(self._wanted) - {
            *names,
            *(str(one.class_id) for one in message.class_map),
        }:
            problem = f"no class {', '.join(sorted(unknown))} among {', '.join(names)}"
            self._node.warn_about("setting 'classes'", problem)

    def _on_image(self, message: Any) -> None:
        self._pairing.add_image(header_of(message).stamp_ns, message, time.monotonic())
        self._drain()

    def _on_detections(self, data: bytes) -> None:
        boxes = unpack_boxes(data)
        for name in boxes.class_names:
            if name not in self._class_indices:
                if len(self._class_indices) == MAX_CLASSES:
                    raise InputError(f"its class names are past the limit of {MAX_CLASSES}")
                self._class_indices[name] = len(self._class_indices)
                self._tracker.name_classes(list(self._class_indices))
        if self._images and not self._has_started:
            self._images.refresh()  # The camera may have appeared since it was last looked for.
        self._has_started = True
        self._pairing.add_detections(boxes, time.monotonic())
        self._drain()

    def _drain(self) -> None:
        has_camera = self._images is not None and self._images.has_publisher
        for boxes, message in self._pairing.ready(time.monotonic(), has_camera):
            self._track(boxes, self._pixels(message))
        if self._pairing.is_waiting:
            self._timeout.reset()
        else:
            self._timeout.cancel()

    def _pixels(self, message: Any) -> np.ndarray | None:
        try:
            return None if message is None else pixels_of(message)
        except InputError as error:
            self._node.warn_about(self._detections.topic, f"tracked without its image: {error}")
            return None

    def _track(self, boxes: Boxes, image_bgr: np.ndarray | None) -> None:
        classes = [self._class_indices[name] for name in boxes.class_names]
        stamp_s, late_frames = self._clock.seconds(boxes.header.stamp_ns), self._tracker.late_frames
        detections = Detections(boxes.boxes_xyxy, boxes.scores, classes)
        # Without stamps the image may be of a later frame: good to look at, but not to track by.
        tracks = self._tracker.update(
            detections, stamp_s, None if self._clock.lacks_stamps else image_bgr
        )
        if self._tracker.late_frames > late_frames:
            return  # An empty message would say that the sky is clear.
        known = list(self._class_indices)
        if self._wanted:
            tracks = tracks[
                np.array([known[index] in self._wanted for index in tracks.classes], bool)
            ]
        names, ids = (
            [known[index] for index in tracks.classes],
            [f"{self._id_prefix}{n}" for n in tracks.ids],
        )
        self._node.send(
            self._tracks,
            pack_boxes(Boxes(boxes.header, tracks.boxes_xyxy, tracks.scores, names, ids)),
        )
        if image_bgr is not None:
            self._draw(image_bgr, tracks, boxes.header, stamp_s)

    def _draw(self, image_bgr: np.ndarray, tracks: Tracks, header: Header, stamp_s: float) -> None:
        if watched := [pair for pair in self._overlays if pair[0].get_subscription_count()]:
            canvas = self._painter.paint(image_bgr, tracks, stamp_s, list(self._class_indices))
            for publisher, to_message in watched:
                self._node.send(publisher, to_message(canvas, header))
