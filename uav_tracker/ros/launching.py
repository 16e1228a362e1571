"""Plans as `launch` actions."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from uav_tracker.ros.plans import LaunchSettings, plan_camera, read_arguments


def camera_launch(launch_file: str, defaults: Mapping[str, str]) -> Any:
    declarations = [d for d in LaunchSettings.declarations() if d.name != "cameras"]

    def actions(context: Any) -> list[Any]:
        arguments = {d.name: context.launch_configurations[d.name] for d in declarations}
        # Included from another launch file, the arguments that we don't know are that file's.
        if any(Path(word).name == Path(launch_file).name for word in sys.argv):
            arguments |= dict(word.split(":=", 1) for word in context.argv if ":=" in word)
        settings = read_arguments(arguments)
        nodes = [
            Node(
                package="uav_tracker",
                executable=plan.executable,
                namespace=plan.namespace,
                parameters=[plan.parameters],
                remappings=plan.remappings,
                output="screen",
                on_exit=_stop_the_rest,
            )
            for plan in plan_camera(settings)
        ]
        return nodes + _rviz(settings)

    declared = [
        DeclareLaunchArgument(
            d.name, default_value=defaults.get(d.name, d.default_text), description=d.help
        )
        for d in declarations
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=actions)])


def _stop_the_rest(event: Any, context: Any) -> Any:
    """After a failure. When a file has merely ended, the others may still be working through it."""
    has_failed = event.returncode != 0 and not context.is_shutdown
    return Shutdown(reason=f"{event.process_name} has failed") if has_failed else None


def _rviz(settings: LaunchSettings) -> list[Any]:
    has_display = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    can_show = has_display and "rviz2" in get_packages_with_prefixes()
    if settings.rviz == "false" or (settings.rviz == "auto" and not can_show):
        return []
    configuration = Path(get_package_share_directory("uav_tracker"), "config", "overlay.rviz")
    overlay = [("/camera/overlay", f"/{settings.camera.lstrip('/')}/overlay")]
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(configuration)],
            remappings=overlay,
        )
    ]
