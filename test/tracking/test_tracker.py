import pickle
import tracemalloc

import numpy as np
import pytest
from scenes import boxes_at, follow

from uav_tracker import Detections, InputError, Tracker

both = pytest.mark.parametrize("name", ["adaptive", "deepsort"])
STAMPS = np.arange(10) / 30


@both
def test_bad_boxes_are_dropped_and_counted(name):
    bad = [[np.nan, 0, 9, 9], [0, 0, np.inf, 9], [0, 5, 9, 5], [9, 9, 0, 0], [0, 0, 9, 9]]
    detections = Detections([*bad, [50, 50, 70, 70]], [0.9] * 4 + [np.nan, 0.9], [0] * 6)
    tracker = Tracker(tracker=name)
    for stamp_s in STAMPS:
        tracks = tracker.update(detections, stamp_s)
    np.testing.assert_allclose(tracks.boxes_xyxy, [[50, 50, 70, 70]])
    assert tracker.dropped_boxes == 50


@both
def test_reset_reuses_no_id_and_leaves_other_cameras_alone(name):
    one, other = Tracker(tracker=name), Tracker(tracker=name)
    assert (
        follow(one, lambda t: [(9, 9)], STAMPS)
        == follow(other, lambda t: [(9, 9)], STAMPS)
        == [{1}]
    )
    one.reset()
    assert follow(one, lambda t: [(9, 9)], 1 + STAMPS) == [{2}]
    assert follow(other, lambda t: [(9, 9)], 1 + STAMPS) == [{1}]


def test_late_frame_is_dropped_and_a_loop_restarts():
    tracker = Tracker()
    follow(tracker, lambda t: [(50, 50)], 10 + STAMPS)
    assert len(tracker.update(boxes_at([(300, 300)]), 10.1)) == 0
    assert tracker.late_frames == 1
    assert follow(tracker, lambda t: [(50, 50)], 10.4 + STAMPS) == [{1}]
    assert follow(tracker, lambda t: [(50, 50)], STAMPS) == [{2}]


@both
def test_change_of_resolution_restarts(name):
    tracker, ids = Tracker(tracker=name), []
    for index, shape in enumerate([(1080, 1920, 3)] * 5 + [(720, 1280, 3)] * 5):
        ids.append(
            tracker.update(boxes_at([(99, 99)]), index / 30, np.zeros(shape, np.uint8)).ids.tolist()
        )
    assert (ids[4], ids[9]) == ([1], [2])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Detections([[0, 0, 1]], [1], [0]), "N x 4"),
        (lambda: Detections([[0, 0, 1, 1]], [1, 1], [0]), "N x 4"),
        (lambda: Detections([[0, 0, 1, 1]], [1], ["drone"]), "numbers"),
        (lambda: Tracker().update(Detections(), float("nan")), "stamp"),
        (lambda: Tracker().update(Detections(), 0, np.zeros((4, 4, 2))), "image"),
        (lambda: Tracker().update(boxes_at(np.zeros((10_001, 2))), 0), "limit"),
        (lambda: Tracker(max_lost=1), "did you mean 'max_lost_s'"),
        (lambda: Tracker(max_lost_s=float("nan")), "max_lost_s"),
        (lambda: Tracker(appearance="no"), "true or false"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def random_frames(seed):
    rng, stamp_s = np.random.default_rng(seed), 0.0
    count, scale = rng.integers(1, 40), 10 ** rng.uniform(-2, 2)
    places, sizes = rng.uniform(0, 300, (count, 2)), rng.uniform(1, 80, (count, 2))
    for _ in range(120):
        stamp_s += 10 ** rng.uniform(-4, 0.3)
        places += rng.normal(0, 3, (count, 2)) + rng.normal(0, 30, 2) * (rng.random() < 0.1)
        boxes = np.hstack([places, places + sizes * rng.lognormal(0, 0.2, (count, 2))]) * scale
        rows = rng.integers(0, count, rng.integers(0, 2 * count))
        yield Detections(boxes[rows], rng.random(len(rows)), rng.integers(0, 9, len(rows))), stamp_s


@both
@pytest.mark.parametrize("seed", range(12))
def test_any_stream_gives_sound_and_repeatable_tracks(name, seed):
    one, other = Tracker(tracker=name), Tracker(tracker=name)
    for detections, stamp_s in random_frames(seed):
        before = pickle.dumps(detections)
        tracks = one.update(detections, stamp_s)
        assert pickle.dumps(tracks) == pickle.dumps(other.update(detections, stamp_s))
        assert pickle.dumps(detections) == before
        assert len(set(tracks.ids)) == len(tracks)
        assert (tracks.ids > 0).all()
        assert np.isfinite(tracks.boxes_xyxy).all()
        assert np.isfinite(tracks.velocities).all()
        assert np.count_nonzero(~tracks.predicted) <= len(detections)
        assert np.isin(tracks.scores[~tracks.predicted], detections.scores).all()
        assert name == "deepsort" or (tracks.boxes_xyxy[:, 2:] > tracks.boxes_xyxy[:, :2]).all()


def test_memory_is_flat_over_100_000_short_tracks():
    rng, tracker, used = np.random.default_rng(0), Tracker(), []
    tracker.warm_up(with_images=False)
    tracemalloc.start()
    for lap in range(2200):
        detections = boxes_at(rng.uniform(0, 100_000, (50, 2)))
        for index in range(3):
            tracks = tracker.update(detections, (3 * lap + index) / 10)
        if lap in (200, 2199):
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert tracks.ids.max() > 100_000
    assert used[1] < used[0] + 50_000
