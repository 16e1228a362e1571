"""From a video file to tracks, beside Ultralytics; and our boxes against its own, on its model."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import peers  # noqa: F401 (it keeps Ultralytics off the network)
from common import data_parser, mot_rows, run_pipeline
from ultralytics import YOLO
from ultralytics.utils import YAML

from uav_tracker import Pipeline
from uav_tracker.cli.console import text_table
from uav_tracker.detection.detector import Detector, Shot
from uav_tracker.engines.openvino_engine import openvino_core
from uav_tracker.evaluation.metrics import Scorer
from uav_tracker.evaluation.protocols import read_truth
from uav_tracker.io.frames import Source
from uav_tracker.io.images import list_images, read_image
from uav_tracker.io.read_ahead import read_ahead
from uav_tracker.io.sources import open_source
from uav_tracker.settings import DetectorSettings


def ours(video, **settings):
    pipeline = Pipeline(classes="drone", **settings)

    def run():
        pipeline.tracker.reset()
        source = open_source(video)
        return run_pipeline(pipeline, Source(read_ahead(source.frames), source.fps, None))

    return run


def ultralytics(video, model, folder):
    """On OpenVINO, which is its fastest form on this CPU."""
    openvino_core()
    import openvino

    names = Detector(DetectorSettings(model=model)).class_names
    folder.mkdir()
    openvino.save_model(openvino_core().read_model(model), folder / "yolo.xml", False)
    metadata = {
        "task": "detect",
        "stride": 32,
        "batch": 1,
        "imgsz": [512, 640],
        "names": dict(enumerate(names)),
    }
    YAML.save(folder / "metadata.yaml", metadata)
    yolo = YOLO(folder, task="detect")

    def run():
        results = yolo.track(
            video,
            stream=True,
            tracker="bytetrack.yaml",
            classes=[0],
            imgsz=(512, 640),
            verbose=False,
        )
        found = [(n, r.boxes) for n, r in enumerate(results, 1) if r.boxes.id is not None]
        return np.vstack([mot_rows(n, boxes.id.numpy(), boxes.xyxy.numpy()) for n, boxes in found])

    return run


def compare_boxes(model, images):
    yolo, detector = (
        YOLO(model, task="detect"),
        Detector(DetectorSettings(model=model, min_score=0.25)),
    )
    count, unequal, worst_px = 0, 0, 0.0
    for image in images:
        theirs = yolo.predict(image, conf=0.25, verbose=False)[0].boxes
        (found,) = detector.detect([Shot(image)])
        if found.classes.tolist() != theirs.cls.tolist():
            unequal += 1
        elif len(found):
            count += len(found)
            worst_px = max(worst_px, np.abs(found.boxes_xyxy - theirs.xyxy.numpy()).max())
    print(
        f"{len(images)} images: {unequal} with other objects; "
        f"{count} boxes, at most {worst_px:.4f} px apart"
    )


def main():
    data = data_parser(__doc__).parse_args().data
    clip, model = data / "airspace/val/V_DRONE_106", data / "models/yolo11n-airspace.onnx"
    video, truth, scorer, table = (
        clip / "video.mp4",
        read_truth(clip / "gt" / "gt.txt"),
        Scorer(0.1),
        [],
    )
    folder = Path(tempfile.mkdtemp())
    runs = {
        "uav_tracker": ours(video),
        "uav_tracker, float32": ours(video, full_precision=True),
        "uav_tracker, ONNX Runtime": ours(video, engine="onnxruntime"),
        "uav_tracker, the peer's YOLO11n": ours(video, model=model),
        "Ultralytics YOLO11n, OpenVINO, ByteTrack": ultralytics(
            video, model, folder / "yolo_openvino_model"
        ),
    }
    for name, run in runs.items():
        times = []
        for _ in range(4):
            start_s = time.perf_counter()
            rows = run()
            times.append(time.perf_counter() - start_s)
        scores = scorer.summarise([scorer.measure(truth, rows)])
        speed = open_source(video).frame_count / np.median(times[1:])
        table.append(
            {
                "pipeline": name,
                "frames/s": round(speed),
                "MOTA at IoU 0.1": scores["MOTA"],
                "HOTA": scores["HOTA"],
            }
        )
    shutil.rmtree(folder)
    print(text_table(table), end="\n\n")
    stills = [read_image(path) for path in list_images(data / "airspace/stills/images")[::16]]
    frames = [frame.image_bgr for frame in open_source(video).frames][::15]
    compare_boxes(
        model,
        [
            *frames,
            *stills,
            *(image[37:400] for image in frames),
            *(image[:, 99:500] for image in frames),
        ],
    )


if __name__ == "__main__":
    main()
