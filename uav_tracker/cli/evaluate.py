"""Score tracks against the truth, by the benchmarks' own rules."""

import argparse
import json
from pathlib import Path

from uav_tracker.cli.console import progress_bars, text_table
from uav_tracker.cli.options import add_settings, settings_from
from uav_tracker.evaluation.metrics import Scorer
from uav_tracker.evaluation.sequences import EvaluationSettings, measure_sequences


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tracks",
        type=Path,
        help="a tracks file, or a folder with NAME.txt or NAME.csv for each sequence",
    )
    parser.add_argument(
        "--truth",
        type=Path,
        required=True,
        help="a truth file, a sequence folder or a benchmark's folder",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    add_settings(parser, EvaluationSettings)


def run(arguments: argparse.Namespace) -> None:
    settings = settings_from(arguments, EvaluationSettings)
    scorer, rows, pooled = Scorer(settings.iou), [], []
    with progress_bars() as bars:
        measured = measure_sequences(arguments.truth, arguments.tracks, settings, scorer)
        for name, protocol, tallies in bars.track(measured, description="scoring"):
            rows.append({"sequence": name, "protocol": protocol, **scorer.summarise(tallies)})
            pooled += tallies
    total = scorer.summarise(pooled)
    if arguments.json:
        print(json.dumps({"sequences": rows, "pooled": total}, indent=2))
    else:
        print(
            text_table(rows + [{"sequence": "pooled", "protocol": "", **total}] * (len(rows) > 1))
        )
