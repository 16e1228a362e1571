"""Track a synthetic scene of crossing drones, until Ctrl-C."""

from uav_tracker.ros.launching import camera_launch
from uav_tracker.ros.plans import DEMO_DEFAULTS


def generate_launch_description():
    return camera_launch(__file__, DEMO_DEFAULTS)
