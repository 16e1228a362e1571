"""Layers that several networks share."""

from torch import Tensor, nn


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, *, relu: bool = True
) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU, which every engine fuses into one step."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def from_bytes(images_bgr: Tensor) -> Tensor:
    """Batch × height × width × 3 bytes to centred floats, channels first.

    This is part of every exported graph, so frames reach an engine as they leave the decoder.
    """
    return (images_bgr.float().permute(0, 3, 1, 2) - 128) / 64
