import numpy as np
import pytest
from scenes import boxes_at, follow, ids_at

from uav_tracker import Detections, Tracker

STAMPS = np.arange(90) / 30


def test_newcomer_after_five_empty_seconds_gets_a_new_id():
    tracker = Tracker()
    (first,) = follow(tracker, lambda t: [(100, 100)], STAMPS)
    gap = [tracker.update(Detections(), 3 + index / 30) for index in range(150)]
    (second,) = follow(tracker, lambda t: [(100, 100)], 8 + STAMPS)
    assert not any(len(tracks) for tracks in gap[20:])
    assert (first, second) == ({1}, {2})


@pytest.mark.parametrize("fps", [5, 30, 120])
def test_tiny_box_that_never_overlaps_itself_keeps_one_id(fps):
    ids = follow(Tracker(), lambda t: [(10 + 12 * fps * t, 50)], np.arange(60) / fps, size=8)
    assert ids == [{1}]


def test_tiny_fast_boxes_in_opposite_lanes_keep_their_ids():
    ids = follow(Tracker(), lambda t: [(10 + 360 * t, 50), (900 - 360 * t, 80)], STAMPS, size=8)
    assert ids == [{1}, {2}]


@pytest.mark.parametrize("seed", range(5))
def test_uneven_drops_give_the_ids_of_the_full_rate(seed):
    def path(t):
        return [
            (50 + 150 * t, 100 + 40 * t),
            (500 - 150 * t, 110 + 40 * t),
            (300, 300 + 50 * np.sin(2 * t)),
        ]

    kept = STAMPS[(np.random.default_rng(seed).random(90) < 1 / 3) | (STAMPS == 0)]
    assert follow(Tracker(), path, kept) == follow(Tracker(), path, STAMPS) == [{1}, {3}, {2}]


@pytest.mark.parametrize(("count", "spacing"), [(1, 50), (2, 50), (5, 55), (30, 50), (200, 45)])
@pytest.mark.parametrize("jump", [(40, 0), (-28, 28)])
def test_no_id_changes_when_the_whole_scene_jumps(count, spacing, jump):
    grid = 100.0 + spacing * np.column_stack(np.divmod(np.arange(count), 6))[:, ::-1]
    if count > 50:  # So long a lattice would also fit itself one row further on.
        grid += np.random.default_rng(0).normal(0, 4, grid.shape)
    ids = follow(Tracker(), lambda t: grid + 10 * t + np.multiply(jump, t > 1), STAMPS, size=12)
    assert [len(given) for given in ids] == [1] * count


def test_id_survives_a_half_second_occlusion():
    assert follow(
        Tracker(), lambda t: [(50 + 90 * t, 80)], STAMPS, hidden=lambda t: 1 < t < 1.5
    ) == [{1}]


def test_boxes_through_three_missed_frames_are_marked_as_predicted():
    tracker, predicted = Tracker(), 0
    corners = [(10, 10), (600, 500)]
    for index, stamp_s in enumerate(STAMPS):
        place, missed = (100 + 60 * stamp_s, 200), 40 <= index < 43
        tracks = tracker.update(boxes_at(corners + [place] * (not missed)), stamp_s)
        ours = tracks[tracks.ids == 2]
        assert ids_at(tracks, [place]) == [2] or (missed and not len(ours))
        assert (ours.predicted == missed).all()
        assert (ours.scores == (0 if missed else 0.9)).all()
        predicted += ours.predicted.sum()
    assert predicted


def test_crossing_objects_keep_their_ids():
    ids = follow(
        Tracker(),
        lambda t: [(100 + 100 * t, 100 + 20 * t), (410 - 100 * t, 162 - 20 * t)],
        STAMPS[::6],
    )
    assert ids == [{1}, {2}]


def test_object_that_speeds_off_while_hidden_gets_its_id_back():
    def path(t):
        return [(100 + 90 * max(t - 2, 0) ** 2, 100), (20, 400), (500, 400), (300, 450)]

    tracker = Tracker()
    for stamp_s in np.arange(20) / 5:
        tracks = tracker.update(boxes_at(path(stamp_s)[int(2.1 < stamp_s < 2.5) :], 30), stamp_s)
    assert sorted(tracks.ids) == [1, 2, 3, 4]


def test_flickering_class_is_decided_over_the_track():
    tracker = Tracker()
    for index, stamp_s in enumerate(STAMPS):
        tracks = tracker.update(
            boxes_at([(100 + index, 100)], classes=7 if index % 3 == 2 else 2), stamp_s
        )
        assert (tracks.ids.tolist(), tracks.classes.tolist()) == ([1], [2])


def test_weak_detections_continue_a_track_but_start_none():
    tracker = Tracker()
    for stamp_s in STAMPS:
        found = boxes_at([(100 + 30 * stamp_s, 100), (400, 300)])
        found.scores[:] = (0.9 if stamp_s < 1 or stamp_s > 2 else 0.25), 0.25
        tracks = tracker.update(found, stamp_s)
        assert (tracks.ids.tolist(), tracks.predicted.tolist()) == ([1], [False])


def test_detector_that_scores_everything_low_is_still_tracked():
    tracker, centres = Tracker(), [(100 * index, 50) for index in range(1, 9)]
    for stamp_s in STAMPS[:10]:
        tracks = tracker.update(boxes_at(centres, score=0.3), stamp_s)
    assert len(tracks) == 8


def test_birth_score_overrides_what_is_learned():
    counts = []
    for birth_score in (0.1, 0.8):
        tracker = Tracker(birth_score=birth_score)
        counts.append([len(tracker.update(boxes_at([(9, 9)], score=0.3), t)) for t in STAMPS][-1])
    assert counts == [1, 0]


def test_velocity_is_in_pixels_a_second():
    tracker = Tracker()
    for stamp_s in STAMPS:
        tracks = tracker.update(boxes_at([(100 + 75 * stamp_s, 300 - 20 * stamp_s)]), stamp_s)
    np.testing.assert_allclose(tracks.velocities, [[75, -20]], atol=1)


@pytest.mark.parametrize("jitter_px", [0.5, 4])
def test_jitter_of_any_size_is_learned_and_smoothed(jitter_px):
    rng, tracker, errors = np.random.default_rng(0), Tracker(), []
    start = np.column_stack([150.0 * np.arange(8), 100.0 * np.arange(8)])
    for stamp_s in np.arange(300) / 30:
        truth = boxes_at(start + 20 * stamp_s, 40)
        tracks = tracker.update(
            boxes_at(start + 20 * stamp_s + rng.normal(0, jitter_px, (8, 2)), 40), stamp_s
        )
        if stamp_s > 3:
            errors.append(tracks.boxes_xyxy[tracks.ids.argsort()] - truth.boxes_xyxy)
    assert np.std(errors) < 0.6 * jitter_px
    assert tracks.ids.max() == 8
