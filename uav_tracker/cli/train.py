"""Train a detector or an embedding, and export it as ONNX."""

import argparse
from pathlib import Path

from uav_tracker.cli.console import progress_bars
from uav_tracker.cli.options import add_settings, settings_from
from uav_tracker.errors import InputError, needing_extra
from uav_tracker.training.settings import TrainingSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        type=Path,
        help="YOLO, VisDrone or MOTChallenge folders, or COCO files; one named twice counts double",
    )
    parser.add_argument(
        "--output",
        type=Path,
        required=True,
        help="the .onnx file to write; the same command resumes a stopped run",
    )
    add_settings(parser, TrainingSettings)


def run(arguments: argparse.Namespace) -> None:
    settings = settings_from(arguments, TrainingSettings)
    if arguments.output.suffix.lower() != ".onnx":
        raise InputError(f"{arguments.output}: the output must end in .onnx")
    with needing_extra("train"):
        from uav_tracker.training.run import train

    with progress_bars() as bars:
        steps = bars.add_task("training", total=settings.steps)
        train(
            arguments.data,
            arguments.output,
            settings,
            on_step=lambda step: bars.update(steps, completed=step),
            while_reading=lambda scenes, name: bars.track(scenes, description=f"reading {name}"),
        )
    print(f"wrote {arguments.output}")
