"""Open whatever a user names as a source."""

import re
import time
from collections.abc import Generator
from itertools import count
from pathlib import Path

import cv2

from uav_tracker.errors import InputError, SourceLostError
from uav_tracker.io.frames import Frame, Source
from uav_tracker.io.images import IMAGE_SUFFIXES, list_images, open_images
from uav_tracker.io.sequences import is_sequence, read_sequence_info
from uav_tracker.io.video import open_video


def open_source(name: str | Path, fps: float | None = None) -> Source:
    """A video, image, image folder, MOTChallenge folder or webcam.

    `fps` gives stamps to images, at 30 by default, and overrides a video's own.
    """
    path, given_fps, fps = Path(name), fps, fps or 30.0
    if "://" in str(name):
        # The URL is not repeated, since it may hold a password.
        raise InputError("stream URLs are not supported; give a file, a folder or a webcam")
    if path.is_char_device():
        return _open_webcam(str(path), fps)
    if not path.exists():
        if re.fullmatch("[0-9]{1,2}", str(name)):
            return _open_webcam(int(str(name)), fps)
        raise InputError(f"{name}: no such file or folder")
    if is_sequence(path):
        info = read_sequence_info(path)
        return open_source(
            info.pictures, given_fps or (info.fps if info.pictures.is_dir() else None)
        )
    if path.is_dir():
        images = list_images(path)
        if not images:
            raise InputError(f"{path} has no images")
        return open_images(images, fps)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return open_images([path], fps)
    return open_video(path, given_fps)


def files_of(name: str | None) -> list[Path]:
    """The files that belong to a source, which an output must not replace."""
    if not name:
        return []
    path = Path(name)
    if is_sequence(path):
        return [read_sequence_info(path).pictures, path / "gt" / "gt.txt", path / "det" / "det.txt"]
    return [path]


def _open_webcam(device: int | str, fallback_fps: float) -> Source:
    capture = cv2.VideoCapture(device)
    if not capture.isOpened():
        raise InputError(f"webcam {device} cannot be opened")
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)

    def frames() -> Generator[Frame, None, None]:
        start_s = time.monotonic()
        try:
            for number in count(1):
                delivered, image_bgr = capture.read()
                if not delivered:
                    raise SourceLostError(f"webcam {device} stopped delivering frames")
                yield Frame(image_bgr, time.monotonic() - start_s, number, str(device))
        finally:
            capture.release()

    return Source(frames(), max(capture.get(cv2.CAP_PROP_FPS), 0) or fallback_fps, None, live=True)
