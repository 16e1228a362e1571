"""Each node's parameters."""

from dataclasses import dataclass

from uav_tracker.declaration import Settings, setting
from uav_tracker.settings import DetectorSettings, ReportSettings, TrackerSettings


@dataclass(frozen=True)
class CameraSettings(Settings):
    cameras: tuple[str, ...] = setting((), "The cameras' namespaces. By default, the node's own.")


@dataclass(frozen=True)
class DetectorNodeSettings(CameraSettings, DetectorSettings):
    queue: int = setting(
        1,
        "Images that may wait. At 1 the newest wins; more drops fewer but adds delay.",
        (1, 10_000),
    )


@dataclass(frozen=True)
class TrackerNodeSettings(CameraSettings, ReportSettings, TrackerSettings):
    use_images: bool = setting(
        True, "Subscribe to the images, for appearance, camera motion and the overlay."
    )
    image_wait_s: float = setting(
        0.25, "How long detections wait for their image before going on without it.", (0, 60)
    )


@dataclass(frozen=True)
class SourceNodeSettings(Settings):
    source: str = setting(
        "", "A video, an image folder, a webcam's number, or demo for the synthetic scene."
    )
    speed: float = setting(
        1.0, "How fast a file plays. Its stamps keep their spacing.", (0.001, 1000)
    )
    loop: bool = setting(False, "Start a file again at its end, in place of exiting.")
    frame_id: str = setting("camera", "The images' frame.")
    wait_for_subscribers: int = setting(
        1, "Hold the first frame until this many subscribe.", (0, 100)
    )
