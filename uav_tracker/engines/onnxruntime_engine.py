"""ONNX Runtime, on the CPU or through CUDA."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from uav_tracker.engines.engine import Shape, Signature
from uav_tracker.errors import InputError, one_line

_CUDA = "CUDAExecutionProvider"
_DTYPES = {"tensor(uint8)": np.uint8, "tensor(float16)": np.float16}


class NoCudaError(InputError):
    pass


def _runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read once, on import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _shape(port: Any) -> Shape:
    return tuple(side if isinstance(side, int) else None for side in port.shape)


class OnnxRuntimeEngine:
    def __init__(self, path: Path, threads: int, gpu: int | None = None) -> None:
        runtime = _runtime()
        providers: list[Any] = ["CPUExecutionProvider"]
        if gpu is not None:
            if _CUDA not in runtime.get_available_providers():
                raise NoCudaError("engine 'cuda' needs onnxruntime-gpu in place of onnxruntime")
            if hasattr(runtime, "preload_dlls"):  # Vendors' builds predate it.
                runtime.preload_dlls()
            providers.insert(0, (_CUDA, {"device_id": gpu}))
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        # Spinning threads would take the cores from decoding and from the other model.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        content = path.read_bytes()
        try:
            self._session = runtime.InferenceSession(content, options, providers)
        except Exception as error:  # Its exceptions have no common base.
            raise InputError(
                f"{path} is not an ONNX model that ONNX Runtime can read: {one_line(error)}"
            ) from error
        # A provider that fails to load is only logged, and the model would run on the CPU.
        if gpu is not None and _CUDA not in self._session.get_providers():
            raise NoCudaError(
                f"engine 'cuda' did not start on GPU {gpu}; check the driver, CUDA and cuDNN"
            )
        self._session.disable_fallback()
        self.name = "onnxruntime (CPU)" if gpu is None else f"cuda (GPU {gpu})"
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if not inputs:
            raise InputError(f"{path} has no input")
        self._input_name, self._output_names = inputs[0].name, [outputs[0].name]
        self.signature = Signature(
            path,
            [_shape(port) for port in inputs],
            np.dtype(_DTYPES.get(inputs[0].type, np.float32)),
            [_shape(port) for port in outputs],
            dict(self._session.get_modelmeta().custom_metadata_map),
        )

    def run(self, batch: np.ndarray) -> np.ndarray:
        try:
            output: np.ndarray = self._session.run(self._output_names, {self._input_name: batch})[0]
        except Exception as error:
            raise InputError(
                f"{self.signature.path} cannot run on an input of {batch.shape}: {one_line(error)}"
            ) from error
        return output
