"""The shipped models."""

from pathlib import Path

PRESETS = ("airspace", "aerial")
_WEIGHTS = Path(__file__).parent / "weights"


def detector_path(preset: str) -> Path:
    return _WEIGHTS / f"{preset}-detector.onnx"


def embedding_path(preset: str) -> Path:
    return _WEIGHTS / f"{preset}-anib.onnx"
