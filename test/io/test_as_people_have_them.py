"""Videos and images in the forms that cameras and phones write, and inputs past the limits."""

import resource
import struct
import subprocess
import sys
import zlib

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from uav_tracker.io.sources import open_source

UPRIGHT = np.full((64, 96, 3), 40, np.uint8)
UPRIGHT[:16, :32] = 220


def write_video(path, codec, pixel_format, image=UPRIGHT):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 30, {"x265-params": "log-level=none"})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *image.shape[:2], pixel_format
        encoder.color_range = 2 if pixel_format == "gray" else 0
        for _ in range(30):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path


def assert_upright(path, expected=UPRIGHT):
    frames = list(open_source(path).frames)
    assert np.abs(frames[-1].image_bgr.astype(int) - expected).mean() < 3


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [
        ("a.MOV", "hevc", "yuv420p"),
        ("a.mp4", "hevc", "yuv420p10le"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.mkv", "h264", "gray"),
        ("a.ts", "h264", "yuv420p"),
    ],
)
def test_every_codec_gives_the_same_picture(tmp_path, name, codec, pixel_format):
    assert_upright(write_video(tmp_path / name, codec, pixel_format))


def test_odd_size_is_kept(tmp_path):
    image = UPRIGHT[:63, :95].copy()
    assert_upright(write_video(tmp_path / "a.mp4", "h264", "yuv444p", image), image)


def test_phone_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", "h264", "yuv420p", np.rot90(UPRIGHT).copy())
    level, clockwise = (
        struct.pack(">9i", a << 16, b << 16, 0, -b << 16, a << 16, 0, 0, 0, 1 << 30)
        for a, b in ((1, 0), (0, 1))
    )
    before, found, after = path.read_bytes().rpartition(level)  # The track's matrix is the last.
    assert found
    path.write_bytes(before + clockwise + after)
    assert_upright(path)


def test_photo_is_turned_upright_and_a_deep_tiff_is_stretched(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(UPRIGHT)).save(tmp_path / "été 1.JPG", exif=exif)
    assert_upright(tmp_path / "été 1.JPG")
    cv2.imwrite(str(tmp_path / "a.tiff"), UPRIGHT[..., 0].astype(np.uint16) + 7000)
    assert_upright(tmp_path / "a.tiff", 255 * (UPRIGHT > 40))


def run_within(folder, limit, size, *words):
    return subprocess.run(
        [sys.executable, "-m", "uav_tracker", *map(str, words)],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
    )


def test_huge_image_is_refused_before_it_is_decoded(tmp_path):
    data = bytearray(cv2.imencode(".png", UPRIGHT)[1])
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    result = run_within(
        tmp_path, resource.RLIMIT_DATA, 2 << 30, "dataset", "sample", "huge.png", "--output", "out"
    )
    assert (result.returncode, "huge.png is past the limit" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("flag", "name"), [("--output", "t.csv"), ("--video", "t.mp4"), ("--output", "t.mcap")]
)
def test_full_disk_is_a_clear_error_and_the_earlier_output_stays(cli, clip, tmp_path, flag, name):
    cli("track", clip, flag, tmp_path / name)
    earlier = (tmp_path / name).read_bytes()
    result = run_within(tmp_path, resource.RLIMIT_FSIZE, 4000, "track", clip, flag, name)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "File too large" in result.stderr.splitlines()[-1]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: earlier}
