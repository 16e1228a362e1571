"""The `grid` output layout: one candidate for each square cell of the image.

The channels are an objectness logit; the centre's offset from the cell's centre, in units of
`OFFSET_PX`; the logarithms of width and height, in units of `SIZE_PX`; and a logit for each class.
"""

import numpy as np

from uav_tracker.boxes import xyxy_from_cxcywh

OFFSET_PX = 8
SIZE_PX = 24
SIDE_MULTIPLE_PX = 32


def core_radii(sizes_px: np.ndarray, cell_px: int) -> np.ndarray:
    """Cells this near an object's centre are trained to an objectness of 1."""
    return np.maximum(0.14 * sizes_px, 0.65 * cell_px)


def decode_grid(
    output: np.ndarray, input_width_px: int, min_score: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boxes (xyxy), scores and class probabilities of the cells that reach `min_score`."""
    cells = np.flatnonzero(output[0] >= np.log(min_score / (1 - min_score)))
    values = output.reshape(len(output), -1)[:, cells].T.astype(np.float64)
    rows, columns = np.divmod(cells, output.shape[2])
    cell_px = input_width_px / output.shape[2]
    centres = (np.column_stack([columns, rows]) + 0.5) * cell_px + values[:, 1:3] * OFFSET_PX
    boxes_xyxy = xyxy_from_cxcywh(np.hstack([centres, np.exp(values[:, 3:5]) * SIZE_PX]))
    odds = np.exp(values[:, 5:] - values[:, 5:].max(axis=1, keepdims=True))
    return boxes_xyxy, 1 / (1 + np.exp(-values[:, 0])), odds / odds.sum(axis=1, keepdims=True)
