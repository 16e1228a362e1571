"""From labelled folders to an ONNX file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import torch

from uav_tracker.errors import InputError
from uav_tracker.networks.stored import build_network, export_network, load_network
from uav_tracker.training.calibration import measure_ranges
from uav_tracker.training.datasets import Scene, read_scenes
from uav_tracker.training.detector_task import DetectorTask
from uav_tracker.training.embedding_task import EmbeddingTask
from uav_tracker.training.loop import fit, read_checkpoint, training_device
from uav_tracker.training.settings import TrainingSettings

_FREE_ON_RESUME = ("device", "threads", "workers", "checkpoint_steps")


def train(
    folders: Sequence[Path],
    output: Path,
    settings: TrainingSettings,
    on_step: Callable[[int], None] = lambda step: None,
    while_reading: Callable[[Iterable[Scene], str], Iterable[Scene]] = lambda scenes, name: scenes,
) -> None:
    """Train and export to `output`. The checkpoint lies beside it, and the same call resumes."""
    training_device(settings.device)
    checkpoint = output.with_suffix(".checkpoint.pt")
    recipe = {k: v for k, v in settings.values().items() if k not in _FREE_ON_RESUME}
    recipe["data"] = [folder.resolve().name for folder in folders]
    if settings.start_from and Path(settings.start_from).resolve() == output.resolve():
        raise InputError(f"{output} is an input, and would be overwritten")
    if checkpoint.exists():
        stored = read_checkpoint(checkpoint)["recipe"]
        if changed := [name for name in stored if stored[name] != recipe.get(name)]:
            raise InputError(
                f"{checkpoint} is from a run with other {', '.join(changed)}; "
                "choose another output, or delete it to start again"
            )
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if settings.threads:
        torch.set_num_threads(settings.threads)
    cv2.setNumThreads(
        1
    )  # Its threads cost more than they gain on tiles, and do not survive a fork.

    data = [list(while_reading(read_scenes(folder, settings), folder.name)) for folder in folders]
    if not any(len(example.classes) for scenes in data for scene in scenes for example in scene):
        raise InputError(f"the data has no labelled box of {', '.join(settings.classes)}")
    task = (EmbeddingTask if settings.network == "anib-narrow" else DetectorTask)(data, settings)
    torch.manual_seed(settings.seed)
    network = build_network(task.description)
    if settings.start_from:
        network, description = load_network(Path(settings.start_from))
        if description != task.description:
            raise InputError(
                f"{settings.start_from} has another network or other classes than these settings"
            )
    fit(network, task, settings, checkpoint, recipe, on_step)
    description = task.description
    if description.decoder == "grid":
        description = replace(description, ranges=measure_ranges(network, task))
    export_network(network, description, output)
