"""One box for each object, from the many cells and tiles that saw it."""

import numpy as np

from uav_tracker.compiled import kernel

_SAME_OBJECT_IOU = 0.4


@kernel
def _merge(candidates: np.ndarray) -> np.ndarray:
    leaders, sums, count = np.empty_like(candidates), np.zeros_like(candidates), 0
    for box in candidates:
        area, group = (box[2] - box[0]) * (box[3] - box[1]), 0
        while group < count:
            width = min(box[2], leaders[group, 2]) - max(box[0], leaders[group, 0])
            height = min(box[3], leaders[group, 3]) - max(box[1], leaders[group, 1])
            if width > 0 and height > 0:
                both = area + (leaders[group, 2] - leaders[group, 0]) * (
                    leaders[group, 3] - leaders[group, 1]
                )
                if width * height > _SAME_OBJECT_IOU * (both - width * height):
                    break
            group += 1
        for column in range(len(box)):
            if group == count:
                leaders[group, column] = box[column]
            sums[group, column] += box[4] ** 2 * (1.0 if column == 4 else box[column])
        count = max(count, group + 1)
    for group in range(count):
        for column in range(candidates.shape[1]):
            if column != 4:
                leaders[group, column] = sums[group, column] / sums[group, 4]
    return leaders[:count]


def merge_candidates(candidates: np.ndarray) -> np.ndarray:
    """Rows are corners, score and class probabilities; the result has the best score first.

    A group keeps its best score and averages the rest, which is steadier than any one cell.
    """
    return _merge(candidates[np.argsort(-candidates[:, 4], kind="stable")])
