"""Labelled data of any format, as scenes in memory."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from uav_tracker.boxes import cxcywh_from_xyxy, xyxy_from_ltwh
from uav_tracker.errors import InputError
from uav_tracker.io.labels import IGNORE, Still, class_names, read_stills
from uav_tracker.io.sequences import is_sequence
from uav_tracker.io.sources import open_source
from uav_tracker.io.tables import read_numbers
from uav_tracker.training.settings import TrainingSettings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    image_bgr: np.ndarray
    boxes_cxcywh: np.ndarray
    classes: np.ndarray
    ids: np.ndarray
    """Names the same object throughout a scene."""


Scene = list[Example]
"""Frames of one clip, or one still."""


def read_scenes(path: Path, settings: TrainingSettings) -> Iterator[Scene]:
    """Labelled stills, a MOTChallenge sequence, or a folder of sequences."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if stills := read_stills(path):
        seen: set[str] = set()
        for still in stills:
            seen.update(map(settings.renamed, still.names))
            yield [_example(still, np.arange(len(still.names)), settings)]
        if others := sorted(seen - {IGNORE, *settings.classes}):
            _log.warning("%s: treating %s as background", path, ", ".join(others))
        return
    sequences = list(filter(is_sequence, [path, *sorted(path.glob("*"))]))
    if not sequences:
        raise InputError(f"{path} is not a YOLO, COCO, VisDrone or MOTChallenge data set")
    for sequence in sequences:
        yield list(_clip(sequence, settings))


def _clip(folder: Path, settings: TrainingSettings) -> Iterator[Example]:
    path = folder / "gt" / "gt.txt"
    rows = read_numbers(path, 6, (1, 1))
    rows = rows[rows[:, 6] != 0]
    for frame in islice(open_source(folder).frames, 0, None, settings.frame_step):
        here = rows[rows[:, 0] == frame.number]
        names = class_names(here[:, 7] - 1, settings.classes, path)
        yield _example(
            Still(frame.image_bgr, xyxy_from_ltwh(here[:, 2:6]), names), here[:, 1], settings
        )


def _example(still: Still, ids: np.ndarray, settings: TrainingSettings) -> Example:
    names = [settings.renamed(name) for name in still.names]
    for name, box in zip(names, still.boxes_xyxy, strict=True):
        if name == IGNORE:  # Painted out, or its objects would be learnt as background.
            left, top, right, bottom = np.maximum(box, 0).astype(int)
            still.image_bgr[top:bottom, left:right] = 114
    classes = np.array(
        [settings.classes.index(n) if n in settings.classes else -1 for n in names], int
    )
    boxes = cxcywh_from_xyxy(still.boxes_xyxy)
    kept = (classes >= 0) & (boxes[:, 2:] > 0).all(axis=1)
    return Example(still.image_bgr, boxes[kept], classes[kept], ids[kept].astype(int))
