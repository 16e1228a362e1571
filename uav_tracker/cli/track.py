"""Track objects in a video, or in saved detections."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TextIO

from uav_tracker.cli.options import SOURCE_HELP, add_settings, frame_rate, settings_from
from uav_tracker.cli.pictures import Pictures
from uav_tracker.cli.running import Run, check_output
from uav_tracker.columns import Tracks
from uav_tracker.errors import InputError
from uav_tracker.io.frames import Frame, Source, whole_nanoseconds
from uav_tracker.io.read_ahead import read_ahead
from uav_tracker.io.results import RESULT_SUFFIXES, TrackWriter
from uav_tracker.io.saved import read_saved_boxes
from uav_tracker.io.sequences import is_sequence, read_sequence_info
from uav_tracker.io.sources import files_of, open_source
from uav_tracker.io.video_writer import VIDEO_SUFFIXES
from uav_tracker.pipeline import ClassFilter, Pipeline
from uav_tracker.settings import PipelineSettings, TrackerSettings
from uav_tracker.tracking.tracker import Tracker

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", help=SOURCE_HELP)
    parser.add_argument(
        "--detections",
        type=Path,
        help="track this file's boxes; a source then only lends its images",
    )
    parser.add_argument(
        "--fps",
        type=frame_rate,
        help="the rate of images or detections, which have no stamps (images: 30)",
    )
    add_outputs(parser, video=None)
    add_settings(parser, PipelineSettings)


def add_outputs(parser: argparse.ArgumentParser, video: Path | None) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        help="tracks as MOTChallenge .txt or as .csv; with no output at all, CSV is printed",
    )
    parser.add_argument(
        "--video", type=Path, default=video, help="write an annotated .mp4, .mkv or .mov"
    )
    parser.add_argument("--show", action="store_true", help="show the annotated frames in a window")


def run(arguments: argparse.Namespace) -> None:
    settings = settings_from(arguments, PipelineSettings)
    source, fps, count = None, arguments.fps, 0
    inputs = files_of(arguments.source)
    if arguments.source and is_sequence(folder := Path(arguments.source)):
        info = read_sequence_info(folder)
        fps, count = fps or info.fps, info.frame_count
        if not info.pictures.exists():
            arguments.detections = arguments.detections or folder / "det" / "det.txt"
            arguments.source = None
    if arguments.source:
        source = open_source(arguments.source, arguments.fps)
    elif not arguments.detections:
        raise InputError("name a source, or --detections")
    elif not fps:
        raise InputError("--detections needs --fps, since lifetimes and speeds are in seconds")
    elif arguments.video or arguments.show:
        raise InputError("--video and --show need a source of images")

    if arguments.detections:
        _track_saved(arguments, settings, source, fps, count, [*inputs, arguments.detections])
    elif source:
        track_source(arguments, settings, source, inputs)


def track_source(
    arguments: argparse.Namespace,
    settings: PipelineSettings,
    source: Source,
    inputs: Sequence[Path],
    report: TextIO | None = None,
) -> None:
    _check_outputs(arguments, inputs)
    pipeline = Pipeline(**settings.values())
    # Reading ahead of a live camera would only add delay.
    with closing(source.frames if source.live else read_ahead(source.frames)) as frames:
        results = ((f.number, f.stamp_s, f, pipeline.step(f.image_bgr, f.stamp_s)) for f in frames)
        _write(arguments, results, source.frame_count, source.fps, pipeline.class_names, report)


def _track_saved(
    arguments: argparse.Namespace,
    settings: PipelineSettings,
    source: Source | None,
    fps: float,
    count: int,
    inputs: Sequence[Path],
) -> None:
    _check_outputs(arguments, inputs)
    saved = read_saved_boxes(arguments.detections)
    wanted = ClassFilter(settings.classes, saved.class_names)
    tracker = Tracker(**settings.values(TrackerSettings))
    tracker.warm_up(with_images=source is not None)
    count = max(count, saved.frame_count, (source.frame_count or 0) if source else 0)

    def results() -> Iterator[tuple[int, float, Frame | None, Tracks]]:
        frames = read_ahead(source.frames) if source else None
        for number, detections in enumerate(saved.frames(count), 1):
            frame = next(frames, None) if frames else None
            if frames and not frame:
                if number > saved.frame_count:
                    return
                raise InputError(
                    f"{arguments.detections} has boxes past the source's last frame, {number - 1}"
                )
            stamp_s = frame.stamp_s if frame else whole_nanoseconds((number - 1) / fps)
            yield (
                number,
                stamp_s,
                frame,
                wanted(tracker.update(detections, stamp_s, frame.image_bgr if frame else None)),
            )

    _write(arguments, results(), count, source.fps if source else fps, saved.class_names, None)
    if tracker.dropped_boxes:
        _log.warning(
            "%d boxes were NaN, infinite, empty or inverted, and were left out",
            tracker.dropped_boxes,
        )


def _check_outputs(arguments: argparse.Namespace, inputs: Sequence[Path]) -> None:
    check_output(arguments.output, RESULT_SUFFIXES, inputs)
    check_output(arguments.video, VIDEO_SUFFIXES, inputs)


def _write(
    arguments: argparse.Namespace,
    results: Iterator[tuple[int, float, Frame | None, Tracks]],
    count: int | None,
    fps: float,
    class_names: Sequence[str],
    report: TextIO | None,
) -> None:
    output, ids, writer = arguments.output, set(), None
    with Run() as run:
        pictures = Pictures(run, arguments.video, arguments.show, fps, class_names)
        if output or not (arguments.video or arguments.show):
            writer = TrackWriter(
                run.text_output(output), output.suffix.lower() if output else ".csv", class_names
            )
        for number, stamp_s, frame, tracks in run.frames(results, count, "tracking"):
            ids.update(tracks.ids.tolist())
            if writer:
                writer.write(number, stamp_s, tracks)
            if frame:
                pictures.add(frame, tracks)
    run.finish(f"{len(ids)} tracks", [output, arguments.video], report)
