"""The interface of every engine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

Shape = tuple[int | None, ...]
"""None stands for a dimension that the model leaves free."""


@dataclass(frozen=True)
class Signature:
    """What a model file takes and gives."""

    path: Path
    input_shapes: list[Shape]
    input_dtype: np.dtype
    output_shapes: list[Shape]
    metadata: dict[str, str]

    def shapes_in_words(self) -> str:
        def words(shapes: list[Shape]) -> str:
            return ", ".join("x".join(str(side or "?") for side in shape) for shape in shapes)

        return f"input {words(self.input_shapes)} and output {words(self.output_shapes)}"


class Engine(Protocol):
    name: str
    """What really runs the model, for the user."""
    signature: Signature

    def run(self, batch: np.ndarray) -> np.ndarray:
        """The model's first output, which the caller may keep. One thread at a time."""
