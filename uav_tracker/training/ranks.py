"""This process's place among those that torchrun has started, if it has."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from uav_tracker.errors import InputError


class Rank(NamedTuple):
    number: int
    total: int
    device: torch.device

    def leaders(self, value: Any) -> Any:
        """The first rank's `value`, so that hosts need no shared disk."""
        values = [value]
        if self.total > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def mean(self, value: torch.Tensor) -> torch.Tensor:
        if self.total > 1:
            distributed.all_reduce(value)
        return value / self.total

    def sharing_gradients(self, model: nn.Module) -> nn.Module:
        return DistributedDataParallel(model) if self.total > 1 else model


@contextmanager
def joining(device_name: str) -> Iterator[Rank]:
    if device_name == "cuda" and not torch.cuda.is_available():
        raise InputError("setting 'device' is cuda, but PyTorch finds no GPU")
    device = torch.device("cpu")
    if device_name != "cpu" and torch.cuda.is_available():
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Rank(0, 1, device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Rank(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
