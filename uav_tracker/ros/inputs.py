"""Subscriptions that fit themselves to whoever publishes."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from uav_tracker.errors import InputError
from uav_tracker.ros.node import SettingsNode

_POLL_S = 0.2
_PATIENCE_S = 5.0
_IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


def steady_timer(node: SettingsNode, period_s: float, callback: Callable[[], None]) -> Any:
    """A timer that also runs while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Input:
    """Reliable where the publishers are, since large best-effort messages rarely arrive whole.

    An image input takes `TOPIC/compressed` when only that is published. A message that cannot be
    used is logged and skipped.
    """

    def __init__(
        self,
        node: SettingsNode,
        name: str,
        kind: type,
        depth: int,
        callback: Callable[[Any], None],
        *,
        needed: bool = True,
    ) -> None:
        self._node, self._name, self._kind, self._depth, self._callback = (
            node,
            name,
            kind,
            depth,
            callback,
        )
        self.topic: str = node.resolve_topic_name(name)
        self.has_publisher = False
        self._complain_s = time.monotonic() + _PATIENCE_S if needed else float("inf")
        self._subscription: Any = None
        self._current: tuple[str, type, Any] | None = None
        self.refresh()
        steady_timer(node, _POLL_S, self.refresh)

    def refresh(self) -> None:
        node, name, kind = self._node, self._name, self._kind
        publishers = node.get_publishers_info_by_topic(self.topic)
        if kind is Image:
            if not publishers and (
                publishers := node.get_publishers_info_by_topic(f"{self.topic}/compressed")
            ):
                name = f"{self.topic}/compressed"
            kind = _IMAGE_TYPES.get(publishers[0].topic_type, Image) if publishers else Image
        self.has_publisher = bool(publishers)
        is_lossy = any(
            p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in publishers
        )
        wanted = (
            name,
            kind,
            ReliabilityPolicy.BEST_EFFORT if is_lossy else ReliabilityPolicy.RELIABLE,
        )
        if wanted != self._current and (publishers or not self._current):
            if self._subscription:
                node.destroy_subscription(self._subscription)
            qos, is_raw = (
                QoSProfile(depth=self._depth, reliability=wanted[2]),
                self._kind is not Image,
            )
            self._subscription, self._current = (
                node.create_subscription(kind, name, self._receive, qos, raw=is_raw),
                wanted,
            )
        if not publishers and time.monotonic() > self._complain_s:
            self._complain_s = time.monotonic() + 6 * _PATIENCE_S
            node.warn_about(
                self.topic, f"nothing publishes it. Topics of its kind: {self._alternatives()}"
            )

    def _alternatives(self) -> str:
        kinds = (
            set(_IMAGE_TYPES) if self._kind is Image else {f"vision_msgs/msg/{self._kind.__name__}"}
        )
        topics = self._node.get_topic_names_and_types()
        found = [
            name
            for name, types in topics
            if kinds & set(types) and self._node.count_publishers(name)
        ]
        return ", ".join(found) or "none"

    def _receive(self, message: Any) -> None:
        try:
            self._callback(message)
        except InputError as error:
            self._node.warn_about(self.topic, f"skipped a message: {error}")
