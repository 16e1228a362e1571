import os

import pytest

from uav_tracker import Tracker
from uav_tracker.cli.main import main

# Before anything imports rclpy: DDS stays on this machine, in a domain of this run's own.
os.environ |= {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_LOCALHOST_ONLY": "1" if os.environ.get("ROS_DISTRO") == "humble" else "0",
    "ROS_DOMAIN_ID": str(30 + os.getpid() % 60),
}


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Three seconds of the synthetic scene, as a MOTChallenge folder."""
    Tracker().warm_up(with_images=False)  # Or the first command would say that it is compiling.
    folder = tmp_path_factory.mktemp("clip") / "scène 1"
    assert main(["simulate", "--output", str(folder), "--duration-s", "3"]) == 0
    return folder


@pytest.fixture
def cli(capsys):
    """Runs a command. Returns its exit status, what it printed, and its lines of messages."""

    def run(*words):
        capsys.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out, err.splitlines()

    return run
