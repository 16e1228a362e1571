"""What our nodes share: parameters from declared settings, and cameras."""

import logging
import time
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.validate_topic_name import validate_topic_name

from uav_tracker.declaration import Settings
from uav_tracker.errors import InputError

S = TypeVar("S", bound=Settings)
_log = logging.getLogger(__name__)
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_WARNING_PERIOD_S = 5.0
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RESULT_DEPTH = 100
"""Detections and tracks are small, so a reader may fall seconds behind and lose none."""


class SettingsNode(Node):
    is_finished = False

    def __init__(self, name: str) -> None:
        # Declared automatically at first, since rclpy has no other way to show a misspelt name.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self._warned_s: dict[str, float] = {}

    def read_settings(self, group: type[S]) -> S:
        texts = {declared.name for declared in group.declarations() if declared.kind is str}
        given: dict[str, Any] = {}
        for name, parameter in self.get_parameters_by_prefix("").items():
            if not name.startswith(_ROS_OWN):
                is_digits = name in texts and type(parameter.value) is int  # As in source:=0.
                given[name] = str(parameter.value) if is_digits else parameter.value
                self.undeclare_parameter(name)
        settings = group.parse(given)
        for declared in group.declarations():
            value = getattr(settings, declared.name)
            descriptor = ParameterDescriptor(
                description=declared.help, additional_constraints=declared.allowed, read_only=True
            )
            # An empty list has no type in ROS.
            shown = list(value or [""]) if declared.kind is tuple else value
            self.declare_parameter(declared.name, shown, descriptor, ignore_override=True)
        return settings

    def camera_prefixes(self, cameras: tuple[str, ...]) -> list[str]:
        """What goes before each camera's topics."""
        prefixes = list(dict.fromkeys(camera.rstrip("/") + "/" for camera in cameras)) or [""]
        for prefix in prefixes:
            try:
                validate_topic_name(prefix + "image")
            except NameValidationException as error:
                raise InputError(
                    f"setting 'cameras': '{prefix[:-1]}' is not a ROS namespace"
                ) from error
        return prefixes

    def warn_about(self, topic: str, problem: object) -> None:
        """At most one warning in a few seconds for each topic."""
        if time.monotonic() >= self._warned_s.get(topic, 0):
            self._warned_s[topic] = time.monotonic() + _WARNING_PERIOD_S
            _log.warning("%s: %s", topic, problem)

    def send(self, publisher: Any, message: Any) -> None:
        try:
            publisher.publish(message)
        except RuntimeError as error:  # RCLError, when a reliable reader has fallen far behind.
            self.warn_about(publisher.topic_name, f"a message was not sent: {error}")
