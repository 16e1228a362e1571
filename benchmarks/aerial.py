"""The aerial preset: AP50 on stills, and how each clip's labelled target is followed."""

import contextlib
import io
import time

import numpy as np
from common import data_parser
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from uav_tracker import Pipeline
from uav_tracker.boxes import areas, ious, ltwh_from_xyxy, xyxy_from_ltwh
from uav_tracker.cli.console import text_table
from uav_tracker.detection.detector import Detector, Shot
from uav_tracker.io.labels import IGNORE, read_stills
from uav_tracker.io.read_ahead import read_ahead
from uav_tracker.io.sources import open_source
from uav_tracker.io.tables import read_numbers
from uav_tracker.settings import DetectorSettings

# For each set and group: the labels' names, and the model's.
GROUPS = {
    "visdrone/val": {
        "vehicles": ({"car", "van", "truck", "bus"}, {"car", "truck", "bus"}),
        "people": ({"pedestrian", "people"}, {"person"}),
    },
    "hit-uav/val.json": {"cars": ({"Car"}, {"car"}), "people": ({"Person"}, {"person"})},
}


def average_precision(truth, found, image_count):
    with contextlib.redirect_stdout(io.StringIO()):
        labels = COCO()
        labels.dataset = {
            "info": {},
            "images": [{"id": index} for index in range(image_count)],
            "categories": [{"id": 1}],
            "annotations": truth,
        }
        labels.createIndex()
        scorer = COCOeval(labels, labels.loadRes(found), "bbox")
        scorer.params.iouThrs, scorer.params.maxDets = np.array([0.5]), [500]
        scorer.params.areaRng, scorer.params.areaRngLbl = [[0, 1e10]], ["all"]
        scorer.evaluate()
        scorer.accumulate()
    return 100 * float(scorer.eval["precision"].mean())


def score_stills(root, min_score):
    detector = Detector(DetectorSettings(preset="aerial", min_score=min_score))
    for name, groups in GROUPS.items():
        stills = list(read_stills(root / name))
        results = detector.detect([Shot(still.image_bgr) for still in stills])
        for group, (labels, classes) in groups.items():
            truth, found = [], []
            for index, (still, result) in enumerate(zip(stills, results, strict=True)):
                common = {"image_id": index, "category_id": 1}
                for box, area, label in zip(
                    ltwh_from_xyxy(still.boxes_xyxy).tolist(),
                    areas(still.boxes_xyxy),
                    still.names,
                    strict=True,
                ):
                    if (is_region := label in (IGNORE, "DontCare")) or label in labels:
                        truth.append(
                            common
                            | {
                                "id": len(truth) + 1,
                                "bbox": box,
                                "area": area,
                                "iscrowd": is_region,
                            }
                        )
                for box, score, kind in zip(
                    ltwh_from_xyxy(result.boxes_xyxy).tolist(),
                    result.scores,
                    result.classes,
                    strict=True,
                ):
                    if detector.class_names[kind] in classes:
                        found.append(common | {"bbox": box, "score": score})
            yield {
                "set": name,
                "group": group,
                "min_score": str(min_score),
                "AP50": average_precision(truth, found, len(stills)),
            }


def follow_target(folder):
    targets = xyxy_from_ltwh(read_numbers(folder / "target.txt", 4))
    pipeline, ids, visible = Pipeline(preset="aerial"), [], 0
    start_s = time.perf_counter()
    for frame, target in zip(
        read_ahead(open_source(folder / "video.mp4").frames), targets, strict=False
    ):
        tracks = pipeline.step(frame.image_bgr, frame.stamp_s)
        if np.isfinite(target).all():
            visible += 1
            overlaps = ious(target[None], tracks.boxes_xyxy)[0]
            if overlaps.max(initial=0) >= 0.3:
                ids.append(tracks.ids[overlaps.argmax()])
    return {
        "clip": folder.name,
        "size": "x".join(map(str, frame.image_bgr.shape[1::-1])),
        "covered %": 100 * len(ids) / visible,
        "IDs": len(set(ids)),
        "frames/s": frame.number / (time.perf_counter() - start_s),
    }


def main():
    root = data_parser(__doc__).parse_args().data / "aerial"
    print(
        text_table(
            [
                row
                for score in (0.01, DetectorSettings().min_score)
                for row in score_stills(root, score)
            ]
        ),
        end="\n\n",
    )
    print(
        text_table([follow_target(path.parent) for path in sorted(root.glob("clips/*/target.txt"))])
    )


if __name__ == "__main__":
    main()
