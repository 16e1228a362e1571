"""The settings of `uav-tracker train`."""

from dataclasses import dataclass

from uav_tracker.declaration import Settings, setting
from uav_tracker.errors import InputError
from uav_tracker.presets import CLASSES


@dataclass(frozen=True)
class TrainingSettings(Settings):
    network: str = setting(
        "speck",
        "A detector for a few objects (speck) or for crowds (speck-dense), or the embedding.",
        choices=("speck", "speck-dense", "anib-narrow"),
    )
    classes: tuple[str, ...] = setting(
        CLASSES["airspace"],
        "The classes to learn, in the order of MOTChallenge class numbers 1, 2 and so on.",
    )
    rename: tuple[str, ...] = setting(
        (), "OLD=NEW pairs that map the labels' class names. The name 'ignore' paints a region out."
    )
    start_from: str = setting(
        "", "One of our ONNX models, of the same network and classes, to train further."
    )
    mine: bool = setting(True, "Look for false detections at each checkpoint, and show them again.")
    steps: int = setting(
        30_000, "Batches to train on. With 0, `start_from` is only calibrated.", (0, 10**8)
    )
    batch: int = setting(
        16, "256 px mosaics, or sets of eight crop pairs, in a step. Costs memory.", (1, 4096)
    )
    learning_rate: float = setting(0.004, "The peak rate. Too high a rate diverges.", (1e-6, 1.0))
    frame_step: int = setting(
        10, "Keep one video frame in this many. Raising it saves memory.", (1, 10_000)
    )
    checkpoint_steps: int = setting(
        500, "Steps between checkpoints, which is the most that a kill loses.", (1, 10**8)
    )
    device: str = setting("auto", "Where to train.", choices=("auto", "cpu", "cuda"))
    threads: int = setting(0, "CPU threads for the network; 0 uses every core.", (0, 1024))
    workers: int = setting(0, "Processes that prepare batches. A GPU needs several.", (0, 256))
    seed: int = setting(0, "Seeds the weights and the augmentation.", (0, 2**31 - 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.classes or len(set(self.classes)) < len(self.classes):
            raise InputError("setting 'classes' needs at least one name, and each name once")
        if any(pair.count("=") != 1 for pair in self.rename):
            raise InputError(f"setting 'rename' takes OLD=NEW pairs, not {', '.join(self.rename)}")

    def renamed(self, name: str) -> str:
        return dict(pair.split("=") for pair in self.rename).get(name, name)
