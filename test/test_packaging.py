import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "log")
    return shutil.copytree(ROOT, tmp_path / "src" / "uav_tracker", ignore=ignored)


def run(words, folder, **environment):
    words = [str(word) for word in words]
    result = subprocess.run(
        words, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_wheel_puts_the_command_on_the_path_and_holds_the_models(checkout, tmp_path):
    target = tmp_path / "site"
    run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-build-isolation",
            "--use-pep517",
            "--no-index",
            "--target",
            target,
            checkout,
        ],
        tmp_path,
    )
    shipped = {path.name for path in (ROOT / "uav_tracker" / "weights").iterdir()}
    assert {path.name for path in (target / "uav_tracker" / "weights").iterdir()} == shipped
    assert "--detections" in run(
        [target / "bin" / "uav-tracker", "track", "--help"], tmp_path, PYTHONPATH=str(target)
    )


def test_colcon_installs_the_nodes_and_launch_files(checkout, tmp_path):
    pytest.importorskip("colcon_ros")
    run([sys.executable, "-m", "colcon", "build"], tmp_path)
    expected = [f"lib/uav_tracker/{name}_node" for name in ("detector", "tracker", "source")]
    expected += [
        f"share/uav_tracker/{name}"
        for name in ("launch/demo.launch.py", "config/overlay.rviz", "package.xml")
    ]
    expected += ["share/ament_index/resource_index/packages/uav_tracker"]
    assert [
        name for name in expected if not (tmp_path / "install" / "uav_tracker" / name).exists()
    ] == []


def test_node_without_its_dependencies_names_the_interpreter():
    program = "import sys; from uav_tracker.ros.main import tracker_node; sys.exit(tracker_node())"
    result = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 2
    assert f"cannot be imported by {sys.executable}" in result.stderr


@pytest.mark.long
def test_plain_install_runs_the_demo_from_any_folder(checkout, tmp_path):
    run([sys.executable, "-m", "venv", "plain"], tmp_path)
    run(["plain/bin/pip", "install", "--use-pep517", checkout], tmp_path)
    assert "4 tracks" in run(["plain/bin/uav-tracker", "demo"], tmp_path)
