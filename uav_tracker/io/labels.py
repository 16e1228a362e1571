"""Labelled stills in the YOLO, VisDrone and COCO formats."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from uav_tracker.boxes import xyxy_from_cxcywh, xyxy_from_ltwh
from uav_tracker.errors import InputError, one_line
from uav_tracker.io.images import list_images, read_image
from uav_tracker.io.tables import read_lines, read_numbers

IGNORE = "ignore"
"""The name of a region whose objects were left unlabelled."""

VISDRONE_CLASSES = (
    *(IGNORE, "pedestrian", "people", "bicycle", "car", "van", "truck"),
    *("tricycle", "awning-tricycle", "bus", "motor", IGNORE),
)


@dataclass(frozen=True)
class Still:
    image_bgr: np.ndarray
    boxes_xyxy: np.ndarray
    names: list[str]


def read_stills(path: Path) -> Iterator[Still] | None:
    """A COCO file, a YOLO folder or a VisDrone-DET folder. None if it is none of these."""
    if path.suffix.lower() == ".json":
        return _coco(path)
    if (path / "data.yaml").is_file():
        return _yolo(path)
    if (path / "annotations").is_dir() and (path / "images").is_dir():
        return _visdrone(path)
    return None


def class_names(indices: np.ndarray, names: Sequence[str], path: Path) -> list[str]:
    if not np.isin(indices, np.arange(len(names))).all():
        raise InputError(f"{path} has a class number beyond its classes: {', '.join(names)}")
    return [names[index] for index in indices.astype(int)]


def _yolo(folder: Path) -> Iterator[Still]:
    names = _yolo_names(folder / "data.yaml")
    # Only the training split is read, in either of the two usual layouts.
    split = next((s for s in ("train/images", "images/train") if (folder / s).is_dir()), "images")
    for image_path in list_images(folder / split):
        path = folder / split.replace("images", "labels") / f"{image_path.stem}.txt"
        rows = read_numbers(path, 5, (-1,)) if path.exists() else np.empty((0, 6))
        if not ((rows[:, 1:5] >= 0) & (rows[:, 1:5] <= 1.01)).all() or (rows[:, 5] != -1).any():
            raise InputError(f"{path}: a row must be a class and four fractions of the image size")
        image_bgr = read_image(image_path)
        boxes_xyxy = xyxy_from_cxcywh(rows[:, 1:5] * np.tile(image_bgr.shape[1::-1], 2))
        yield Still(image_bgr, boxes_xyxy, class_names(rows[:, 0], names, path))


def _yolo_names(path: Path) -> list[str]:
    try:
        description = yaml.safe_load("\n".join(read_lines(path)))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {one_line(error)}") from error
    names = description.get("names") if isinstance(description, dict) else None
    if isinstance(names, dict) and set(names) == set(range(len(names))):
        names = [names[index] for index in range(len(names))]
    if not isinstance(names, list) or not names:
        raise InputError(f"{path} needs a list of class 'names'")
    return [str(name) for name in names]


def _visdrone(folder: Path) -> Iterator[Still]:
    for image_path in list_images(folder / "images"):
        path = folder / "annotations" / f"{image_path.stem}.txt"
        rows = read_numbers(path, 6)
        names = class_names(rows[:, 5] * (rows[:, 4] != 0), VISDRONE_CLASSES, path)
        yield Still(read_image(image_path), xyxy_from_ltwh(rows[:, :4]), names)


def _coco(path: Path) -> Iterator[Still]:
    """Images lie beside the file, or in a folder named after it. HIT-UAV's keys are read too."""
    split = path.stem.removeprefix("instances_")
    folders = (path.parent / split, path.parent.parent / split)
    folder = next((folder for folder in folders if folder.is_dir()), path.parent)
    labels = defaultdict(list)
    try:
        content = json.loads(path.read_bytes())
        names = {category["id"]: str(category["name"]) for category in content["categories"]}
        files = {i["id"]: folder / (i.get("filename") or i["file_name"]) for i in content["images"]}
        for label in content.get("annotation") or content["annotations"]:
            name = IGNORE if label.get("iscrowd") else names[label["category_id"]]
            labels[label["image_id"]].append((np.array(label["bbox"], float).reshape(4), name))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a COCO label file: {error!r}") from error
    for key, file in files.items():
        boxes_ltwh = np.array([box for box, _ in labels[key]]).reshape(-1, 4)
        yield Still(read_image(file), xyxy_from_ltwh(boxes_ltwh), [name for _, name in labels[key]])
