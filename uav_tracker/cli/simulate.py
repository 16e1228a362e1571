"""Write the demo's synthetic scene, with its exact truth, as a MOTChallenge folder."""

import argparse
from pathlib import Path

from uav_tracker.boxes import ltwh_from_xyxy
from uav_tracker.cli.options import add_settings, settings_from
from uav_tracker.cli.running import Run
from uav_tracker.errors import InputError
from uav_tracker.io.replacing import replacing
from uav_tracker.io.video_writer import VideoWriter
from uav_tracker.simulation.crossing import CrossingScene, SceneSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, help="a new or empty folder")
    add_settings(parser, SceneSettings, "scene")


def run(arguments: argparse.Namespace) -> None:
    settings, folder = settings_from(arguments, SceneSettings), arguments.output
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty")
    scene = CrossingScene(settings)
    with Run(None) as run:
        truth = run.text_output(folder / "gt" / "gt.txt")
        video = VideoWriter(
            run.enter_context(replacing(folder / "video.mp4")), scene.fps, quality_crf=16
        )
        run.callback(video.close)
        for index in run.frames(range(scene.frame_count), scene.frame_count, "drawing"):
            image_bgr, boxes_xyxy = scene.render(index / scene.fps)
            video.write(image_bgr, index / scene.fps)
            for row, box in enumerate(ltwh_from_xyxy(boxes_xyxy).astype(int).tolist()):
                print(index + 1, row + 1, *box, 1, 1, 1, sep=",", file=truth)
        run.text_output(folder / "seqinfo.ini").write(
            f"[Sequence]\nname=synthetic\nvideo=video.mp4\nframeRate={scene.fps}\n"
            f"seqLength={run.frame_count}\nimWidth={settings.width}\nimHeight={settings.height}\n"
        )
    run.finish(f"{settings.drones} synthetic drones", [folder])
