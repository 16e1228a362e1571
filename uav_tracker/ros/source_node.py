"""Plays a video, an image folder, a webcam or the demo's scene as an `image` topic."""

import logging
import time
from collections.abc import Iterator

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import Image

from uav_tracker.errors import InputError
from uav_tracker.io.cdr import Header
from uav_tracker.io.frames import Source
from uav_tracker.io.sources import open_source
from uav_tracker.ros.inputs import steady_timer
from uav_tracker.ros.messages import image_message
from uav_tracker.ros.node import SettingsNode
from uav_tracker.ros.settings import SourceNodeSettings
from uav_tracker.simulation.crossing import CYCLE_S, CrossingScene, SceneSettings

_log = logging.getLogger(__name__)
_SETTLE_S = 0.5
"""A subscriber matches later than its publisher sees it, and would miss the first frame."""


class SourceNode(SettingsNode):
    def __init__(self) -> None:
        super().__init__("source_node")
        self._settings = self.read_settings(SourceNodeSettings)
        if not self._settings.source:
            raise InputError(
                "setting 'source' must name a video, an image folder, a webcam or demo"
            )
        self._source = self._open()
        self._frames = self._play()
        self._next = next(self._frames)
        self._publisher = self.create_publisher(Image, "image", 10)
        self._start_ns: int | None = None
        self._due_s = 0.0
        self._timer = steady_timer(self, 0.05, self._tick)

    def _open(self) -> Source:
        if self._settings.source == "demo":
            return CrossingScene(SceneSettings(duration_s=CYCLE_S)).source()
        return open_source(self._settings.source)

    def _play(self) -> Iterator[tuple[np.ndarray, int]]:
        """Images, with nanoseconds since the first. Those keep rising when a file loops."""
        lap_ns = offset_ns = 0
        while True:
            for frame in self._source.frames:
                offset_ns = lap_ns + round(frame.stamp_s * 1e9)
                yield frame.image_bgr, offset_ns
            if not self._settings.loop:
                return
            lap_ns, self._source = offset_ns + round(1e9 / self._source.fps), self._open()

    def _tick(self) -> None:
        if self._start_ns is None:
            if self._publisher.get_subscription_count() < self._settings.wait_for_subscribers:
                return
            time.sleep(_SETTLE_S)
            self._start_ns, self._due_s = self.get_clock().now().nanoseconds, time.monotonic()
            _log.info("playing %s on %s", self._settings.source, self._publisher.topic_name)
        image_bgr, offset_ns = self._next
        if self._source.live:
            image_bgr = next(self._frames)[0]
        stamp_ns = (
            self.get_clock().now().nanoseconds if self._source.live else self._start_ns + offset_ns
        )
        header = Header(stamp_ns // 10**9, stamp_ns % 10**9, self._settings.frame_id)
        self.send(self._publisher, image_message(image_bgr, header))
        if not self._source.live:
            self._advance(offset_ns)
        self._timer.timer_period_ns = max(round((self._due_s - time.monotonic()) * 1e9), 1000)
        self._timer.reset()

    def _advance(self, offset_ns: int) -> None:
        if following := next(self._frames, None):
            self._next, gap_s = following, (following[1] - offset_ns) / 1e9 / self._settings.speed
            # After a stall it catches up gently, since a burst would be dropped downstream.
            self._due_s = max(self._due_s + gap_s, time.monotonic() + gap_s / 2)
        else:
            self._publisher.wait_for_all_acked(Duration(seconds=2))
            _log.info("%s has ended", self._settings.source)
            self.is_finished = True
