"""vision_msgs/Detection2DArray on the wire. Message objects would cost more than tracking does."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_tracker.boxes import cxcywh_from_xyxy, xyxy_from_cxcywh
from uav_tracker.errors import InputError
from uav_tracker.limits import MAX_DETECTIONS

_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"
_POSE_BYTES = 8 * (3 + 4 + 36)
# The score; a pose of no position, no rotation and no covariance; centre, angle and size.
_NUMBERS = struct.Struct("<d48xd288x2d8x2d")
_COUNT = struct.Struct("<I")


class Header(NamedTuple):
    sec: int
    nanosec: int
    frame_id: str

    @property
    def stamp_ns(self) -> int:
        return self.sec * 10**9 + self.nanosec


class Boxes(NamedTuple):
    header: Header
    boxes_xyxy: np.ndarray
    scores: np.ndarray
    class_names: Sequence[str]
    """One for each box, as are `ids`."""
    ids: Sequence[str]


def _string(text: str) -> bytes:
    """Padded to four bytes, which is the least alignment of whatever follows a string here."""
    data = text.encode()
    return _COUNT.pack(len(data) + 1) + data + bytes(4 - len(data) % 4)


def pack_boxes(boxes: Boxes) -> bytes:
    """Every detection gets the array's header and one hypothesis."""
    header = struct.pack("<iI", *boxes.header[:2]) + _string(boxes.header.frame_id)
    openings = {name: header + _COUNT.pack(1) + _string(name) for name in set(boxes.class_names)}
    data = bytearray(_LITTLE_ENDIAN_CDR + header + _COUNT.pack(len(boxes.scores)))
    rows = zip(
        boxes.class_names,
        boxes.scores.tolist(),
        cxcywh_from_xyxy(boxes.boxes_xyxy).tolist(),
        boxes.ids,
        strict=True,
    )
    for name, score, box, box_id in rows:
        data += openings[name]
        data += bytes((4 - len(data)) % 8)  # Alignment counts from after the four-byte preamble.
        data += _NUMBERS.pack(score, 1.0, *box)
        data += _string(box_id)
    return bytes(data)


class _Reader:
    def __init__(self, data: bytes) -> None:
        if data[:2] not in (b"\x00\x00", b"\x00\x01"):
            raise ValueError("it is not plain CDR")
        self._data, self._order, self._offset = data[4:], "<" if data[1] else ">", 0

    def numbers(self, layout: str, alignment: int) -> tuple[float, ...]:
        start = self._offset + -self._offset % alignment
        self._offset = start + struct.calcsize(self._order + layout)
        return struct.unpack_from(self._order + layout, self._data, start)

    def count(self) -> int:
        return int(self.numbers("I", 4)[0])

    def string(self) -> str:
        length = self.count()
        self._offset += length
        if self._offset > len(self._data):
            raise ValueError("a string runs past its end")
        return self._data[self._offset - length : self._offset - 1].decode(errors="replace")

    def header(self) -> Header:
        sec, nanosec = self.numbers("iI", 4)
        return Header(int(sec), int(nanosec), self.string())


def unpack_boxes(data: bytes) -> Boxes:
    """Each box takes its best hypothesis. One that has none is certain, and has no class name."""
    boxes, scores, names, ids = [], [], [], []
    try:
        reader = _Reader(data)
        header, count = reader.header(), reader.count()
        if count > MAX_DETECTIONS:
            raise ValueError(f"{count} detections are past the limit of {MAX_DETECTIONS}")
        for _ in range(count):
            reader.header()
            hypotheses = [
                (reader.string(), reader.numbers(f"d{_POSE_BYTES}x", 8)[0])
                for _ in range(reader.count())
            ]
            name, score = max(hypotheses, key=lambda pair: pair[1], default=("", 1.0))
            names.append(name)
            scores.append(score)
            boxes.append(reader.numbers("2d8x2d", 8))
            ids.append(reader.string())
    except (struct.error, ValueError) as error:
        raise InputError(f"a Detection2DArray cannot be read: {error}") from error
    with np.errstate(all="ignore"):  # Infinite boxes are the tracker's to drop.
        boxes_xyxy = xyxy_from_cxcywh(np.array(boxes).reshape(-1, 4))
    return Boxes(header, boxes_xyxy, np.array(scores), names, ids)
