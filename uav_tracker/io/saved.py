"""Read back detections and tracks: MOTChallenge rows, or our own CSV with its header."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_tracker.boxes import xyxy_from_ltwh
from uav_tracker.columns import Detections
from uav_tracker.errors import InputError
from uav_tracker.io.tables import read_lines, read_numbers
from uav_tracker.limits import MAX_CLASSES, MAX_FRAME_NUMBER

_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "class")


@dataclass(frozen=True)
class SavedBoxes:
    rows: np.ndarray
    """Frame from 1, id, left, top, width, height, score and class index; sorted by frame."""
    class_names: list[str]
    """Where the file has only numbers, they serve as the names."""

    @property
    def frame_count(self) -> int:
        return int(self.rows[:, 0].max(initial=0))

    def frames(self, count: int) -> Iterator[Detections]:
        """The detections of frames 1 to `count`, empty ones too."""
        boxes, scores = xyxy_from_ltwh(self.rows[:, 2:6]), self.rows[:, 6].copy()
        classes = self.rows[:, 7].astype(np.int64)
        start = 0
        for end in np.searchsorted(self.rows[:, 0], np.arange(count) + 1.5):
            yield Detections(boxes[start:end], scores[start:end], classes[start:end])
            start = end


def read_saved_boxes(path: Path) -> SavedBoxes:
    rows, names = _named_rows(path) or (read_numbers(path, 6, (1, 0)), [])
    frames = rows[:, 0]
    if len(
        wrong := frames[
            ~((frames >= 0) & (frames <= MAX_FRAME_NUMBER) & (frames == frames.round()))
        ]
    ):
        raise InputError(
            f"{path}: frame {wrong[0]:g} is not a whole number from 0 to {MAX_FRAME_NUMBER}"
        )
    frames += (frames == 0).any()
    # MOTChallenge's own files have -1 or a world coordinate where ours have the class.
    if not np.isin(rows[:, 7], np.arange(MAX_CLASSES)).all():
        rows[:, 7] = 0
    names = names or [str(index) for index in range(int(rows[:, 7].max(initial=0)) + 1)]
    return SavedBoxes(rows[np.lexsort(rows.T[::-1])], names)


def _named_rows(path: Path) -> tuple[np.ndarray, list[str]] | None:
    lines = read_lines(path)
    start = next((index for index, line in enumerate(lines) if line.strip(" \t,;")), 0)
    separator = re.search("[,;\t]", lines[start]) if lines else None
    reader = csv.reader(
        lines[start:], delimiter=separator[0] if separator else " ", skipinitialspace=True
    )
    header = [cell.strip().lower() for cell in next(reader, [])]
    if not set(header) >= set(_COLUMNS) - {"id"}:
        return None
    places = [header.index(name) if name in header else header.index("frame") for name in _COLUMNS]
    rows, labels = [], []
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append([float(cells[place]) for place in places[:-1]])
                labels.append(cells[places[-1]].strip())
    except (ValueError, IndexError, csv.Error) as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}") from error
    table = np.array(rows).reshape(-1, 7)
    if all(re.fullmatch(r"-?[0-9]+(\.0*)?", label) for label in labels):
        return np.column_stack([table, np.array(labels, float)]), []
    names, classes = np.unique(labels, return_inverse=True)
    return np.column_stack([table, classes]), names.tolist()
