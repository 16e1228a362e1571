"""ANIB, the re-identification network of Xiong and Tang (2023), at any width."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from uav_tracker.networks.layers import convolution, from_bytes


def _light(width: int) -> nn.Sequential:
    """The paper's light 3×3: a depth-wise separable convolution."""
    depthwise = nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False)
    return nn.Sequential(depthwise, convolution(width, width, 1))


class AnibBlock(nn.Module):
    """Expand, sum paths of one to four light 3×3, weigh the channels, compress."""

    def __init__(self, inputs: int, outputs: int, expansion: float) -> None:
        super().__init__()
        width = round(inputs * expansion)
        self.expand = convolution(inputs, width, 1)
        self.paths = nn.ModuleList(
            nn.Sequential(*(_light(width) for _ in range(depth))) for depth in (1, 2, 3, 4)
        )
        self.attention = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(width, width // 4, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(width // 4, width, 1),
            nn.Sigmoid(),
        )
        self.compress = convolution(width, outputs, 1, relu=False)
        self.shortcut = convolution(inputs, outputs, 1, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        expanded = self.expand(features)
        first, *others = (path(expanded) for path in self.paths)
        merged = sum(others, first)
        compressed = self.compress(merged * self.attention(merged))
        return functional.relu(compressed + self.shortcut(features))


class Anib(nn.Module):
    """Crops in, embeddings out. The defaults are the narrow form, for 32 px crops."""

    def __init__(
        self, widths: Sequence[int] = (16, 32, 64), expansion: float = 2, embedding_size: int = 64
    ) -> None:
        super().__init__()
        layers: list[nn.Module] = [convolution(3, widths[0], stride=2)]
        for inputs, outputs in pairwise(widths):
            layers += [nn.MaxPool2d(2), AnibBlock(inputs, outputs, expansion)]
        self.body = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1))
        self.embed = convolution(widths[-1], embedding_size, 1, relu=False)

    def forward(self, crops_bgr: Tensor) -> Tensor:
        return self.embed(self.body(from_bytes(crops_bgr))).flatten(1)
