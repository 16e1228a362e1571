"""The settings of detection and tracking. Each is a flag, a ROS parameter and a Python keyword."""

from collections.abc import Sequence
from dataclasses import dataclass

from uav_tracker.declaration import Settings, setting
from uav_tracker.errors import InputError
from uav_tracker.presets import PRESETS


@dataclass(frozen=True)
class EngineSettings(Settings):
    preset: str = setting("airspace", "The job, which picks the shipped models.", choices=PRESETS)
    engine: str = setting(
        "auto",
        "What runs the networks. auto takes the fastest one installed.",
        choices=("auto", "openvino", "onnxruntime", "cuda"),
    )
    threads: int = setting(0, "CPU threads for the detector; 0 uses every core.", (0, 1024))
    gpu: int = setting(0, "The index of the GPU.", (0, 63))
    full_precision: bool = setting(
        False, "Keep float32 on a CPU that has bfloat16. It halves the detector's speed."
    )


@dataclass(frozen=True)
class DetectorSettings(EngineSettings):
    model: str = setting("", "An ONNX detector to use in place of the preset's.")
    min_score: float = setting(
        0.2,
        "The weakest detection kept. Raising it breaks tracks of faint objects.",
        (0.001, 0.999),
    )
    scan_period_s: float = setting(
        0.5,
        "In a frame of over a megapixel, the longest that a newcomer waits to be looked at. "
        "Lowering it costs speed; 0 searches all of every frame.",
        (0, 60),
    )


@dataclass(frozen=True)
class TrackerSettings(EngineSettings):
    tracker: str = setting(
        "adaptive", "Ours, or DeepSORT as published.", choices=("adaptive", "deepsort")
    )
    birth_score: float = setting(
        0.0,
        "The score that an object must average to get a track; 0 learns it from the detections. "
        "Raising it trades faint objects for fewer false tracks.",
        (0, 1),
    )
    max_lost_s: float = setting(
        3.0,
        "How long an unseen object keeps its ID. Raising it risks giving that ID to a newcomer.",
        (0.01, 600),
    )
    max_recall_s: float = setting(
        10.0,
        "How long it can still be recognised by sight, in scenes where objects look different. "
        "Raising it risks giving its ID to a look-alike.",
        (0, 600),
    )
    max_predicted_s: float = setting(
        0.5, "How long a missed object may be reported at its predicted place.", (0, 600)
    )
    camera_motion: bool = setting(True, "Measure the camera's motion from the images.")
    appearance: bool = setting(True, "Settle doubtful matches by how the objects look.")
    reid_model: str = setting("", "An ONNX embedding to use in place of the preset's ANIB.")


@dataclass(frozen=True)
class ReportSettings(Settings):
    classes: tuple[str, ...] = setting(
        (), "Report only tracks of these classes. All classes are still tracked."
    )

    def check_classes(self, known: Sequence[str]) -> None:
        for name in self.classes:
            if name not in known:
                raise InputError(f"setting 'classes': no class '{name}' among {', '.join(known)}")


@dataclass(frozen=True)
class PipelineSettings(ReportSettings, TrackerSettings, DetectorSettings):
    pass
