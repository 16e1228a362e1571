"""Generate vision_msgs, which PyPI lacks, into the venv that runs this script.

The layouts are those of vision_msgs 4.1.1, and a test checks upstream's type hashes.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MESSAGES = {
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; "
    "geometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; "
    "BoundingBox2D bbox; string id",
    "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
    "VisionClass": "uint16 class_id; string class_name",
    "LabelInfo": "std_msgs/Header header; VisionClass[] class_map; float32 threshold",
}
CMAKE = f"""cmake_minimum_required(VERSION 3.20)
project(vision_msgs)
foreach(name ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${{name}} REQUIRED)
endforeach()
rosidl_generate_interfaces(vision_msgs {" ".join(f"msg/{name}.msg" for name in MESSAGES)}
  DEPENDENCIES std_msgs geometry_msgs)
ament_package()
"""
PACKAGE = """<package format="3">
<name>vision_msgs</name><version>4.1.1</version><description>For tests.</description>
<maintainer email="maintainers@uav-tracker.example">uav_tracker maintainers</maintainer>
<license>Apache-2.0</license><member_of_group>rosidl_interface_packages</member_of_group>
<export><build_type>ament_cmake</build_type></export>
</package>
"""


def main():
    venv = Path(sys.prefix)
    for path in venv.glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
        # The wheels' CMake files name their builder's Python.
        path.write_text(re.sub(r'"/opt/python/[^"]*"', '""', path.read_text()))
    environment = os.environ | {
        "PATH": f"{venv}/bin:{os.environ['PATH']}",
        "AMENT_PREFIX_PATH": str(venv),
        "CMAKE_PREFIX_PATH": str(venv),
    }
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        (source / "msg").mkdir()
        for name, fields in MESSAGES.items():
            (source / "msg" / f"{name}.msg").write_text(fields.replace("; ", "\n") + "\n")
        (source / "CMakeLists.txt").write_text(CMAKE)
        (source / "package.xml").write_text(PACKAGE)
        options = [
            "-GNinja",
            "-DBUILD_TESTING=OFF",
            f"-DCMAKE_INSTALL_PREFIX={venv}",
            f"-DPython3_EXECUTABLE={sys.executable}",
        ]
        for command in (
            ["cmake", "-B", "build", "-Wno-dev", *options],
            ["ninja", "-C", "build", "install"],
        ):
            subprocess.run(
                command, cwd=source, env=environment, check=True, stdout=subprocess.DEVNULL
            )


if __name__ == "__main__":
    main()
