import numpy as np
import pytest
from scenes import boxes_at, follow

from uav_tracker import Detections, Tracker


def test_track_needs_three_hits_in_a_row():
    tracker = Tracker(tracker="deepsort")
    seen = [1, 1, 0, 1, 1, 1, 0, 0]
    counts = [
        len(tracker.update(boxes_at([(50, 50)] * hit), index)) for index, hit in enumerate(seen)
    ]
    assert counts == [0, 0, 0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(("missed", "ids"), [(29, {1}), (31, {1, 2})])
def test_track_is_kept_for_thirty_frames(missed, ids):
    found = follow(
        Tracker(tracker="deepsort"),
        lambda t: [(50, 50)],
        range(60),
        hidden=lambda t: 10 <= t < 10 + missed,
    )
    assert found == [ids]


def test_cascade_prefers_the_track_seen_last():
    tracker = Tracker(tracker="deepsort")
    for index in range(20):
        tracker.update(boxes_at([(100, 100), (112, 100)][: 2 if index < 8 else 1], 80), index)
    assert tracker.update(boxes_at([(111, 100)], 80), 20).ids.tolist() == [1]


def test_filter_is_the_papers_eight_state_one():
    rng, tracker = np.random.default_rng(0), Tracker(tracker="deepsort")
    move, observe = np.eye(8) + np.eye(8, k=4), np.eye(4, 8)
    mean = covariance = None
    for index in range(20):
        x, y, width, height = np.array([100 + 3 * index, 80, 40, 90 + index]) + rng.normal(0, 1, 4)
        box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        tracks, seen = (
            tracker.update(Detections([box], [0.9], [0]), index),
            np.array([x, y, width / height, height]),
        )
        if mean is None:
            p, v = height / 10, height / 16
            mean, covariance = np.r_[seen, 0, 0, 0, 0], np.diag([p, p, 1e-2, p, v, v, 1e-5, v]) ** 2
            continue
        p, v = mean[3] / 20, mean[3] / 160
        mean, covariance = (
            move @ mean,
            move @ covariance @ move.T + np.diag([p, p, 1e-2, p, v, v, 1e-5, v]) ** 2,
        )
        p = mean[3] / 20
        gain = (
            covariance
            @ observe.T
            @ np.linalg.inv(covariance[:4, :4] + np.diag([p, p, 0.1, p]) ** 2)
        )
        mean, covariance = mean + gain @ (seen - mean[:4]), covariance - gain @ covariance[:4]
    half = np.array([mean[2] * mean[3], mean[3]]) / 2
    np.testing.assert_allclose(tracks.boxes_xyxy[0], [*(mean[:2] - half), *(mean[:2] + half)])
