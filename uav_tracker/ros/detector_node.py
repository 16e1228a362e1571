"""Images in, `detections` out. One model serves every camera."""

from typing import Any

from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray, LabelInfo, VisionClass

from uav_tracker.detection.detector import Detector, Shot
from uav_tracker.io.cdr import Boxes, pack_boxes
from uav_tracker.ros.clock import CameraClock
from uav_tracker.ros.inputs import Input
from uav_tracker.ros.messages import header_of, pixels_of
from uav_tracker.ros.node import LATCHED, RESULT_DEPTH, SettingsNode
from uav_tracker.ros.settings import DetectorNodeSettings


class DetectorNode(SettingsNode):
    def __init__(self) -> None:
        super().__init__("detector_node")
        settings = self.read_settings(DetectorNodeSettings)
        prefixes, detector = self.camera_prefixes(settings.cameras), Detector(settings)
        self._cameras = [_Camera(self, prefix, detector, settings) for prefix in prefixes]
        detector.introduce()


class _Camera:
    def __init__(
        self, node: SettingsNode, prefix: str, detector: Detector, settings: DetectorNodeSettings
    ) -> None:
        self._node, self._detector = node, detector
        self._publisher = node.create_publisher(
            Detection2DArray, prefix + "detections", RESULT_DEPTH
        )
        classes = [
            VisionClass(class_id=i, class_name=name) for i, name in enumerate(detector.class_names)
        ]
        labels = LabelInfo(class_map=classes, threshold=settings.min_score)
        node.create_publisher(LabelInfo, prefix + "label_info", LATCHED).publish(labels)
        self._images = Input(node, prefix + "image", Image, settings.queue, self._on_image)
        self._clock = CameraClock(self._images.topic)

    def _on_image(self, message: Any) -> None:
        header = header_of(message)
        shot = Shot(pixels_of(message), self._clock.seconds(header.stamp_ns), self._images.topic)
        (found,) = self._detector.detect([shot])
        names = [self._detector.class_names[index] for index in found.classes]
        boxes = Boxes(header, found.boxes_xyxy, found.scores, names, [""] * len(found))
        self._node.send(self._publisher, pack_boxes(boxes))
