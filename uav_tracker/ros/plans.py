"""From launch arguments to the processes to start. It needs no ROS, so it is tested anywhere."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from uav_tracker.declaration import Settings, setting
from uav_tracker.errors import InputError
from uav_tracker.presets import CLASSES
from uav_tracker.ros.settings import DetectorNodeSettings, SourceNodeSettings, TrackerNodeSettings


@dataclass(frozen=True)
class LaunchSettings(TrackerNodeSettings, DetectorNodeSettings, SourceNodeSettings):
    image: str = setting("image", "The camera's image topic.")
    camera: str = setting("camera", "The namespace of the nodes and of their topics.")
    rviz: str = setting(
        "auto",
        "Open rviz. auto does so where it is installed and there is a display.",
        choices=("auto", "true", "false"),
    )
    use_sim_time: bool = setting(False, "Follow /clock.")


@dataclass(frozen=True)
class NodePlan:
    executable: str
    namespace: str
    parameters: dict[str, Any]
    remappings: list[tuple[str, str]] = field(default_factory=list)


DEMO_DEFAULTS = {"source": "demo", "loop": "true"}


def read_arguments(arguments: Mapping[str, str]) -> LaunchSettings:
    declared = {d.name: d for d in LaunchSettings.declarations()}
    settings = LaunchSettings.parse(
        {k: declared[k].from_text(v) if k in declared else v for k, v in arguments.items()}
    )
    for name in ("image", "camera"):
        if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", getattr(settings, name), re.ASCII):
            raise InputError(f"setting '{name}': '{getattr(settings, name)}' is not a ROS name")
    if not settings.model:
        settings.check_classes(CLASSES[settings.preset])
    if settings.cameras:
        raise InputError("this launch file serves one camera; name it with 'camera', not 'cameras'")
    return settings


def plan_camera(settings: LaunchSettings) -> list[NodePlan]:
    """A detector and a tracker, and a player if there is a `source`."""
    groups: dict[str, type[Settings]] = {
        "detector_node": DetectorNodeSettings,
        "tracker_node": TrackerNodeSettings,
    }
    if settings.source:
        groups["source_node"] = SourceNodeSettings
    values = settings.values() | {
        "wait_for_subscribers": max(settings.wait_for_subscribers, 1 + settings.use_images)
    }
    plans = []
    for executable, group in groups.items():
        parameters = {
            d.name: values[d.name] for d in group.declarations() if values[d.name] != d.default
        }
        parameters = {k: list(v) if isinstance(v, tuple) else v for k, v in parameters.items()}
        parameters["use_sim_time"] = settings.use_sim_time
        plans.append(
            NodePlan(
                executable,
                "/" + settings.camera.lstrip("/"),
                parameters,
                [("image", settings.image)],
            )
        )
    return plans
