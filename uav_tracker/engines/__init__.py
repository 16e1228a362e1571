"""Run a network."""

import logging
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from uav_tracker.engines.engine import Engine
from uav_tracker.engines.onnxruntime_engine import NoCudaError, OnnxRuntimeEngine
from uav_tracker.engines.openvino_engine import OpenVinoEngine
from uav_tracker.errors import InputError, needing_extra
from uav_tracker.settings import EngineSettings

_log = logging.getLogger(__name__)


def load_engine(path: Path, settings: EngineSettings) -> Engine:
    """Load an ONNX file. `auto` takes the first that works of CUDA, OpenVINO and ONNX Runtime."""
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    name = settings.engine
    if name == "auto":
        if any(distributions(name="onnxruntime-gpu")):
            try:
                return OnnxRuntimeEngine(path, settings.threads, settings.gpu)
            except NoCudaError as error:
                _log.warning("%s; using the CPU", error)
        name = next((module for module in ("openvino", "onnxruntime") if find_spec(module)), "")
        if not name:
            raise InputError(
                f"no engine is installed; run: {sys.executable} -m pip install openvino"
            )
    with needing_extra({"openvino": "openvino", "onnxruntime": "cpu", "cuda": "gpu"}[name]):
        if name == "openvino":
            return OpenVinoEngine(path, settings.threads, not settings.full_precision)
        return OnnxRuntimeEngine(path, settings.threads, settings.gpu if name == "cuda" else None)
