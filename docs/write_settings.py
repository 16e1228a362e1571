"""Print settings.md from the declarations: python docs/write_settings.py > docs/settings.md"""

from uav_tracker.evaluation.sequences import EvaluationSettings
from uav_tracker.ros import settings as nodes
from uav_tracker.ros.plans import LaunchSettings
from uav_tracker.settings import DetectorSettings, EngineSettings, ReportSettings, TrackerSettings
from uav_tracker.simulation.crossing import SceneSettings
from uav_tracker.training.settings import TrainingSettings

SECTIONS = [
    ("Engine", "Everything that runs a network.", EngineSettings),
    ("Detector", "`track`, `detect`, `demo`, `Pipeline` and `detector_node`.", DetectorSettings),
    ("Tracker", "`track`, `demo`, `Pipeline`, `Tracker` and `tracker_node`.", TrackerSettings),
    ("Reporting", "`track`, `demo`, `Pipeline` and `tracker_node`.", ReportSettings),
    ("Cameras", "`detector_node` and `tracker_node`.", nodes.CameraSettings),
    ("Detector node", "`detector_node`.", nodes.DetectorNodeSettings),
    ("Tracker node", "`tracker_node`.", nodes.TrackerNodeSettings),
    ("Source node", "`source_node`.", nodes.SourceNodeSettings),
    ("Launch", "The launch files, which also take all of the above but `cameras`.", LaunchSettings),
    ("Synthetic scene", "`demo` and `simulate`.", SceneSettings),
    ("Evaluation", "`evaluate`.", EvaluationSettings),
    ("Training", "`train`.", TrainingSettings),
]

print("# Settings\n\n<!-- Written by write_settings.py. -->\n")
print("A setting has one name everywhere: `min_score=0.3` in Python, `--min-score 0.3` on the")
print("command line, and `min_score:=0.3` in ROS. An invalid or unknown one stops start-up.")
listed = []
for title, users, group in SECTIONS:
    print(f"\n## {title}\n\n{users}\n\n| Name | Default | Values | Meaning |\n|---|---|---|---|")
    for declared in group.declarations():
        if declared not in listed:
            default = f"`{declared.default_text}`" if declared.default_text else ""
            print(f"| `{declared.name}` | {default} | {declared.allowed} | {declared.help} |")
            listed.append(declared)
