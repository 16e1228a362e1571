import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
from importlib import import_module
from pathlib import Path

import pytest
import yaml


@pytest.fixture(scope="session")
def rclpy():
    """Under `make test` a missing ROS is a failure. Elsewhere its tests are skipped."""
    load = import_module if os.environ.get("UAV_TRACKER_REQUIRE_ROS") else pytest.importorskip
    load("vision_msgs.msg")
    module = load("rclpy")
    module.init(signal_handler_options=module.SignalHandlerOptions.NO)
    yield module
    module.shutdown()


class Site:
    """A plain node, and our nodes as separate processes, in a namespace of their own."""

    def __init__(self, rclpy, folder):
        self.namespace = f"/site_{uuid.uuid4().hex[:8]}"
        self.node = rclpy.create_node("observer", namespace=self.namespace)
        self._rclpy, self._folder, self.processes = rclpy, folder, []

    def start(self, executable, remappings=(), **parameters):
        stem = self._folder / f"{executable}{len(self.processes)}"
        stem.with_suffix(".yaml").write_text(
            yaml.safe_dump({"/**": {"ros__parameters": parameters}})
        )
        words = [shutil.which(executable, path=Path(sys.executable).parent), "--ros-args"]
        for source, target in [("__ns", self.namespace), *remappings]:
            words += ["-r", f"{source}:={target}"]
        words += ["--params-file", stem.with_suffix(".yaml")] if parameters else []
        with stem.with_suffix(".log").open("w") as log:
            process = subprocess.Popen(words, stdout=log, stderr=log)
        process.log = stem.with_suffix(".log").read_text
        self.processes.append(process)
        return process

    def collect(self, kind, topic, qos=1000):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def wait(self, condition, each_turn=lambda: None, timeout_s=120):
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            is_well = time.monotonic() < deadline_s and not any(p.poll() for p in self.processes)
            assert is_well or condition(), [process.log() for process in self.processes]
            each_turn()
            self._rclpy.spin_once(self.node, timeout_sec=0.05)

    def stop(self):
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        return [process.wait(30) for process in self.processes]


@pytest.fixture
def site(rclpy, tmp_path):
    site = Site(rclpy, tmp_path)
    yield site
    for process in site.processes:
        process.kill()
        process.wait()
    site.node.destroy_node()


@pytest.fixture
def vision(rclpy):
    return import_module("vision_msgs.msg")


@pytest.fixture
def sensor(rclpy):
    return import_module("sensor_msgs.msg")
