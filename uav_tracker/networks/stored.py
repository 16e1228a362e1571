"""Networks to ONNX files and back."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import numpy_helper
from torch import nn

from uav_tracker.engines.description import ModelDescription
from uav_tracker.errors import InputError
from uav_tracker.io.replacing import replacing
from uav_tracker.networks.anib import Anib
from uav_tracker.networks.speck import Speck


def build_network(description: ModelDescription) -> nn.Module:
    """The described network, with random weights."""
    if description.network in ("speck", "speck-dense"):
        return Speck(len(description.classes), dense=description.network == "speck-dense")
    if description.network == "anib-narrow":
        return Anib()
    raise InputError(f"unknown network '{description.network}'")


def export_network(network: nn.Module, description: ModelDescription, path: Path) -> None:
    """Batch normalisation is left for the engine to fold, so the file can be trained further."""
    width, height = description.input_wh or (64, 64)
    axes = {0: "batch"} if description.input_wh else {0: "batch", 1: "height", 2: "width"}
    output_axes = {0: "batch"} if description.input_wh else {0: "batch", 2: "rows", 3: "columns"}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter starts at opset 18, which vendors' runtimes cannot all load.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, height, width, 3, dtype=torch.uint8),),
            buffer,  # type: ignore[arg-type]
            input_names=["images_bgr"],
            output_names=["output"],
            dynamic_axes={"images_bgr": axes, "output": output_axes},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, description.to_metadata())
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def load_network(path: Path) -> tuple[nn.Module, ModelDescription]:
    try:
        model = onnx.load_from_string(path.read_bytes())
    except DecodeError as error:
        raise InputError(f"{path} is not an ONNX model") from error
    description = ModelDescription.from_metadata(
        {p.key: p.value for p in model.metadata_props}, path
    )
    weights = {t.name: torch.tensor(numpy_helper.to_array(t)) for t in model.graph.initializer}
    for node in model.graph.node:  # The exporter stores equal tensors once.
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    network = build_network(description)
    network.load_state_dict(weights)
    return network.eval(), description
