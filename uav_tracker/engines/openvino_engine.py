"""OpenVINO on the CPU."""

import sys
from collections import Counter, deque
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from uav_tracker.engines.description import METADATA_KEY
from uav_tracker.engines.engine import Shape, Signature
from uav_tracker.errors import InputError

_CONVERTER = "openvino.tools.ovc"
_CACHED_SHAPES, _FREE_SHAPES, _REPEATS_TO_FIX = 24, 5, 30


@cache
def openvino_core() -> Any:
    # Importing openvino imports its model converter, which reports usage over the network.
    # A None entry makes that optional import fail; the host program can still import it later.
    hidden = _CONVERTER not in sys.modules
    if hidden:
        sys.modules[_CONVERTER] = None  # type: ignore[assignment]
    try:
        import openvino
    finally:
        if hidden:
            del sys.modules[_CONVERTER]
    return openvino.Core()


def _shape(port: Any) -> Shape:
    return tuple(side.get_length() if side.is_static else None for side in port.partial_shape)


class OpenVinoEngine:
    def __init__(self, path: Path, threads: int, reduced_precision: bool) -> None:
        core = openvino_core()
        try:
            self._model = core.read_model(path.read_bytes())
            notes = self._model.get_rt_info()
            metadata = notes["framework"] if "framework" in notes else {}  # noqa: SIM401 (it has no get)
            self.signature = Signature(
                path,
                [_shape(port) for port in self._model.inputs],
                self._model.inputs[0].element_type.to_dtype(),
                [_shape(port) for port in self._model.outputs],
                {key: value.astype(str) for key, value in metadata.items()},
            )
        except (RuntimeError, IndexError) as error:
            raise InputError(f"{path} is not an ONNX model that OpenVINO can read") from error
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        # Foreign models compute pixel coordinates in the graph, too finely for bfloat16.
        is_safe = METADATA_KEY in self.signature.metadata
        precision = "bf16" if reduced_precision and has_bf16 and is_safe else "f32"
        self.name = f"openvino (CPU, {precision})"
        self._options = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            # Pinned threads of several processes would all sit on the first cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._fixed: deque[tuple[int, ...]] = deque(maxlen=_CACHED_SHAPES - 1)
        self._repeats: Counter[tuple[int, ...]] = Counter()
        self._request = lru_cache(_CACHED_SHAPES)(self._compile)

    def run(self, batch: np.ndarray) -> np.ndarray:
        output: np.ndarray = self._request(self._shape_for(batch.shape)).infer(
            batch, share_inputs=True
        )[0]
        return output

    def _shape_for(self, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        """A fixed shape runs faster, but compiling one for each odd still would not pay."""
        if shape not in self._fixed:
            self._repeats[shape] += 1
            if len(self._fixed) >= _FREE_SHAPES and self._repeats[shape] < _REPEATS_TO_FIX:
                if len(self._repeats) > 1000:
                    self._repeats.clear()
                return None
            self._fixed.append(shape)
            del self._repeats[shape]
        return shape

    def _compile(self, shape: tuple[int, ...] | None) -> Any:
        try:
            model = self._model.clone()
            if shape:
                model.reshape(list(shape))
            return openvino_core().compile_model(model, "CPU", self._options).create_infer_request()
        except RuntimeError as error:
            raise InputError(f"{self.signature.path} cannot run on an input of {shape}") from error
