import json

import cv2
import numpy as np
import onnx
import pytest
import torch

from uav_tracker import InputError, Pipeline, presets
from uav_tracker.detection.grid import decode_grid
from uav_tracker.engines import load_engine
from uav_tracker.networks.stored import load_network
from uav_tracker.settings import EngineSettings
from uav_tracker.training.datasets import read_scenes
from uav_tracker.training.detector_task import grid_targets
from uav_tracker.training.run import train
from uav_tracker.training.settings import TrainingSettings


@pytest.mark.parametrize("preset", presets.PRESETS)
@pytest.mark.parametrize("locate", [presets.detector_path, presets.embedding_path])
def test_shipped_model_loads_back_into_torch(preset, locate):
    path = locate(preset)
    images = np.random.default_rng(0).integers(100, 160, (2, 32, 32, 3), np.uint8)
    expected = load_engine(path, EngineSettings(engine="onnxruntime")).run(images)
    np.testing.assert_allclose(
        load_network(path)[0](torch.from_numpy(images)).detach(), expected, atol=2e-3
    )
    model = onnx.load(path)
    assert (model.opset_import[0].version, model.ir_version <= 9) == (17, True)


@pytest.mark.parametrize("cell_px", [4, 8])
def test_targets_decode_to_their_labels(cell_px):
    for x, y, width, height in np.random.default_rng(0).uniform(3, 250, (30, 4)):
        targets = grid_targets(np.array([[x, y, width, height, 0]]), cell_px)
        targets[0] = np.where(targets[0] > 0.95, 9, -9)
        boxes = decode_grid(targets, 256, 0.5)[0]
        assert len(boxes)
        assert (
            np.abs(boxes - (x - width / 2, y - height / 2, x + width / 2, y + height / 2)).max()
            < 0.01
        )


class KilledError(Exception):
    pass


@pytest.mark.parametrize("network", ["speck", "speck-dense", "anib-narrow"])
def test_resumed_run_equals_an_unbroken_one(clip, tmp_path, network):
    settings = TrainingSettings(
        network=network, steps=6, batch=2, checkpoint_steps=2, frame_step=30, device="cpu"
    )

    def kill(step):
        if step == 5:
            raise KilledError

    train([clip], tmp_path / "whole.onnx", settings)
    with pytest.raises(KilledError):
        train([clip], tmp_path / "broken.onnx", settings, kill)
    steps = []
    train([clip], tmp_path / "broken.onnx", settings, steps.append)
    assert steps == [5, 6]
    assert (tmp_path / "broken.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()


def test_checkpoint_of_another_run_is_not_overwritten(cli, clip, tmp_path):
    words = ["train", clip, "--steps", 1, "--batch", 1, "--output", tmp_path / "m.onnx"]
    assert cli(*words, "--classes", "kite")[0] == 0
    assert Pipeline(model=tmp_path / "m.onnx").class_names == ("kite",)
    status, _, messages = cli(*words)
    assert status == 1
    assert "other classes" in messages[-1]


@pytest.fixture
def stills(tmp_path):
    """One image with one van at 10, 20 to 40, 60, labelled in every format."""
    for folder in ("yolo/images", "visdrone/images", "train"):
        (tmp_path / folder).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / folder / "a.png"), np.zeros((100, 200, 3), np.uint8))
    coco = {
        "images": [{"id": 3, "file_name": "a.png"}],
        "categories": [{"id": 8, "name": "van"}],
        "annotations": [{"image_id": 3, "category_id": 8, "bbox": [10, 20, 30, 40]}],
    }
    files = {
        "yolo/data.yaml": "names: {0: kite, 1: van}",
        "yolo/labels/a.txt": "1 0.125 0.4 0.15 0.4\n0 0.5 0.5 0.1 0.1",
        "visdrone/annotations/a.txt": "10,20,30,40,1,5,0,0\n100,0,50,50,0,0,0,0,",
        "train.json": json.dumps(coco),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("name", ["yolo", "visdrone", "train.json"])
def test_every_label_format_gives_the_same_example(stills, name):
    ((example,),) = read_scenes(
        stills / name, TrainingSettings(classes="bus,car", rename="van=car")
    )
    np.testing.assert_allclose(example.boxes_cxcywh, [[25, 40, 30, 40]])
    assert example.classes.tolist() == [1]
    assert example.image_bgr[25, 125].any() == (name == "visdrone")


@pytest.mark.parametrize("row", ["1 25 40 30 40", "9 0.5 0.5 0.1 0.1", "1 0.5 x 0.1 0.1"])
def test_bad_label_names_its_file(stills, row):
    (stills / "yolo/labels/a.txt").write_text(row)
    with pytest.raises(InputError, match=r"a\.txt"):
        list(read_scenes(stills / "yolo", TrainingSettings()))


@pytest.mark.long
def test_detector_learns_the_synthetic_scene(cli, clip, tmp_path):
    assert (
        cli("train", clip, "--steps", 500, "--frame-step", 3, "--output", tmp_path / "m.onnx")[0]
        == 0
    )
    cli("track", clip, "--model", tmp_path / "m.onnx", "--output", tmp_path / "t.txt")
    scores = json.loads(
        cli("evaluate", tmp_path / "t.txt", "--truth", clip, "--iou", 0.3, "--json")[1]
    )
    assert scores["pooled"]["MOTA"] > 80
