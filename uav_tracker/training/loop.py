"""The training loop, for every network. It resumes from its last checkpoint."""

import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from uav_tracker.errors import InputError
from uav_tracker.io.replacing import replacing
from uav_tracker.training.optimiser import Optimiser
from uav_tracker.training.settings import TrainingSettings
from uav_tracker.training.task import Task

CHECKPOINT_FORMAT = 1
_log = logging.getLogger(__name__)


class _Batches(Dataset[tuple[np.ndarray, np.ndarray]]):
    """A batch depends only on its step, so a resumed run sees what an unbroken one would."""

    def __init__(self, task: Task, seed: int) -> None:
        self._task, self._seed = task, seed

    def __getitem__(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        return self._task.batch(np.random.default_rng([self._seed, step]))


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, KeyError, IndexError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a readable checkpoint") from error
    if not isinstance(saved, dict) or saved.get("format") != CHECKPOINT_FORMAT:
        raise InputError(f"{path} is not a checkpoint that this release can read")
    return saved


def training_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("setting 'device' is cuda, but PyTorch finds no GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fit(
    network: torch.nn.Module,
    task: Task,
    settings: TrainingSettings,
    checkpoint: Path,
    recipe: dict[str, Any],
    on_step: Callable[[int], None],
) -> None:
    """Train `network` up to `settings.steps`. `recipe` is stored to recognise the run."""
    device = training_device(settings.device)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network, settings.learning_rate, settings.steps)
    precision = torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device))
    done, memory = 0, []
    if checkpoint.exists():
        saved = read_checkpoint(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.restore(saved["optimiser"])
        done, memory = saved["step"], saved["memory"]
        _log.info("resuming from step %d of %s", done, checkpoint)

    while done < settings.steps:
        if done:
            network.eval()
            with precision:
                memory = task.review(
                    network, np.random.default_rng([settings.seed, done, 1]), memory
                )
        network.train()
        steps = range(done, min(done + settings.checkpoint_steps, settings.steps))
        batches = DataLoader(
            _Batches(task, settings.seed), None, sampler=steps, num_workers=settings.workers
        )
        total = torch.zeros((), device=device)
        for step, (images, targets) in zip(steps, batches, strict=True):
            with precision:
                outputs = network(images.to(device))
            loss = task.loss(outputs.float(), targets.to(device))
            optimiser.step(loss, step)
            total += loss.detach()
            on_step(step + 1)
        if not total.isfinite():
            raise InputError("training diverged; lower the setting 'learning_rate'")
        done = steps.stop
        state = {
            "format": CHECKPOINT_FORMAT,
            "recipe": recipe,
            "step": done,
            "network": network.state_dict(),
            "optimiser": optimiser.state(),
            "memory": memory,
        }
        with replacing(checkpoint) as draft:
            torch.save(state, draft)
        _log.info("step %d of %d: loss %.3f", done, settings.steps, total.item() / len(steps))
