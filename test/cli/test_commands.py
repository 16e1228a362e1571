import csv
import io
import json
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from uav_tracker.io.sources import open_source


def test_tracks_of_the_synthetic_clip_score_well(cli, clip, tmp_path):
    status, _, messages = cli(
        "track", clip, "--classes", "drone", "--output", tmp_path / "new" / "t.txt"
    )
    assert status == 0
    assert "openvino" in messages[0]
    rows = np.loadtxt(tmp_path / "new" / "t.txt", delimiter=",")
    assert (rows[0, 0], rows[-1, 0], rows.shape[1]) == (1, 90, 10)
    scores = json.loads(
        cli("evaluate", tmp_path / "new" / "t.txt", "--truth", clip, "--iou", 0.3, "--json")[1]
    )
    assert scores["pooled"]["MOTA"] > 90
    assert scores["pooled"]["switches"] == 0


def test_csv_has_names_and_stamps(cli, clip):
    last = list(csv.DictReader(io.StringIO(cli("track", clip / "video.mp4")[1])))[-1]
    assert (last["frame"], last["class"], float(last["stamp_s"])) == (
        "90",
        "drone",
        pytest.approx(89 / 30),
    )
    assert set(last) >= {"id", "score", "left", "top", "width", "height"}


@pytest.mark.parametrize("name", ["found.csv", "found.txt"])
def test_saved_detections_can_be_tracked(cli, clip, tmp_path, name):
    assert cli("detect", clip, "--output", tmp_path / name)[0] == 0
    for source in (["--fps", 30], [clip]):
        assert (
            cli("track", *source, "--detections", tmp_path / name, "--output", tmp_path / "t.txt")[
                0
            ]
            == 0
        )
        assert set(np.loadtxt(tmp_path / "t.txt", delimiter=",")[:, 1]) == {1, 2, 3, 4}


def test_demo_writes_a_video_and_says_where_and_how_fast(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = cli("demo", "--duration-s", 1)
    assert status == 0
    assert "frames/s" in out
    assert str(tmp_path / "demo.mp4") in out
    assert len(list(open_source("demo.mp4").frames)) == 30


@pytest.mark.parametrize(
    ("command", "name", "lines"),
    [("track", "t.txt", 0), ("track", "t.csv", 1), ("detect", "d.csv", 1)],
)
def test_empty_result_still_writes_its_file(cli, tmp_path, command, name, lines):
    cv2.imwrite(str(tmp_path / "sky.png"), np.full((64, 64, 3), 200, np.uint8))
    assert cli(command, tmp_path / "sky.png", "--output", tmp_path / name)[0] == 0
    assert len((tmp_path / name).read_text().splitlines()) == lines


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("track missing.mp4", "missing.mp4: no such file"),
        ("track notes.mp4", "notes.mp4 is not a readable video"),
        ("track notes.txt", "notes.txt is not a"),
        ("track video.mp4 --model notes.txt", "notes.txt is not an ONNX model"),
        ("track video.mp4 --model missing.onnx", "missing.onnx: no such model"),
        ("track video.mp4 --min-score 7", "'min_score' must be a number from"),
        ("track video.mp4 --engine warp", "'engine' must be one of"),
        ("track video.mp4 --classes dragon", "no class 'dragon'"),
        ("track video.mp4 --colour red", "--colour"),
        ("track video.mp4 --output t.xlsx", "must end in .txt or .csv"),
        ("track video.mp4 --video ./video.mp4", "would be overwritten"),
        ("track video.mp4 --output notes.txt/t.txt", "notes.txt"),
        ("track --detections notes.txt --fps 30 --output notes.txt", "would be overwritten"),
        ("track --detections notes.txt", "--fps"),
        ("track --detections notes.txt --fps 0", "--fps"),
        ("track --detections missing.txt --fps 30", "missing.txt"),
        ("track", "name a source"),
        ("detect .", "has no images"),
        ("simulate --output .", "not empty"),
    ],
)
def test_bad_input_is_one_clear_line(cli, clip, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip / "video.mp4", tmp_path)
    for name in ("notes.txt", "notes.mp4"):
        (tmp_path / name).write_text("These are words.\n" * 200)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, messages = cli(*words.split())
    assert (status != 0, out, len(messages)) == (True, "", 1)
    assert cause in messages[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_failed_run_leaves_the_earlier_output(cli, clip, tmp_path):
    (tmp_path / "det.txt").write_text("500,-1,1,1,9,9,0.9")
    (tmp_path / "t.txt").write_text("earlier")
    status, _, messages = cli(
        "track", clip, "--detections", tmp_path / "det.txt", "--output", tmp_path / "t.txt"
    )
    assert (status, (tmp_path / "t.txt").read_text()) == (1, "earlier")
    assert "past the source's last frame" in messages[-1]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(("classes", "rows"), [("drone", 0), ("kite", 0), ("bird", 1)])
def test_class_that_a_file_lacks_gives_an_empty_result(cli, tmp_path, classes, rows):
    (tmp_path / "d.csv").write_text("frame,class,left,top,width,height\n1,bird,5,6,20,30\n")
    words = ["--detections", tmp_path / "d.csv", "--fps", 30, "--output", tmp_path / "t.txt"]
    assert cli("track", *words, "--classes", classes)[0] == 0
    assert (tmp_path / "t.txt").read_text() == rows * "1,1,5.00,6.00,20.00,30.00,1.0000,1,-1,-1\n"


def test_ctrl_c_keeps_the_tracks_and_the_video_so_far(tmp_path):
    command = [
        sys.executable,
        "-m",
        "uav_tracker",
        "demo",
        "--duration-s",
        "9999",
        "--output",
        "t.txt",
    ]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not any(
            path.stat().st_size for path in tmp_path.glob("t.*")
        ):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    last_frame = np.loadtxt(tmp_path / "t.txt", delimiter=",")[-1, 0]
    assert len(list(open_source(tmp_path / "demo.mp4").frames)) == last_frame > 10
