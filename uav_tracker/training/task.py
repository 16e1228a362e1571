"""What the training loop needs to know about a network."""

from typing import Any, Protocol

import numpy as np
from torch import Tensor, nn

from uav_tracker.engines.description import ModelDescription


class Task(Protocol):
    description: ModelDescription

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Images and their targets."""

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor: ...

    def review(self, network: nn.Module, rng: np.random.Generator, memory: list[Any]) -> list[Any]:
        """Adapt the coming batches to the network as it is now.

        `memory` is what the last call returned. It is kept in the checkpoint.
        """
