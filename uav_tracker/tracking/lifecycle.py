"""When a track is born, confirmed, reported and forgotten."""

import math

from uav_tracker.compiled import helper
from uav_tracker.tracking.kalman import RATE, VALUE, VARIANCE
from uav_tracker.tracking.motion import squared_size, start_filters
from uav_tracker.tracking.scores import NEUTRAL_STRENGTH, overlap
from uav_tracker.tracking.tables import MISS_BINS, Record, Table, X, Y
from uav_tracker.tracking.votes import VOTE_SLOTS, cast_vote

_CONFIRMING_EVIDENCE = 2.5
_SURE_EVIDENCE = 6.0
_HOPELESS_EVIDENCE = -4.0
_WEAKEST_BIRTH = 0.4


@helper
def is_established(track: Record) -> bool:
    return bool(track.id > 0 and track.hits > 3)


@helper
def give_birth(track: Record, sighting: Record, others: Table, scene: Record) -> bool:
    """Start `track` from an unmatched sighting, moving as its neighbours do."""
    if sighting.strength < _WEAKEST_BIRTH:
        return False
    size = squared_size(sighting)
    weights, vx, vy, squares, covered = 0.0, 0.0, 0.0, 0.0, 0.0
    for other in others:
        if other.id:
            covered = max(
                covered,
                overlap(
                    (
                        other.filters[X, 0, VALUE],
                        other.filters[Y, 0, VALUE],
                        other.width,
                        other.height,
                    ),
                    sighting,
                ),
            )
        if is_established(other) and not other.misses:
            dx, dy = (
                other.filters[X, 0, VALUE] - sighting.box[X],
                other.filters[Y, 0, VALUE] - sighting.box[Y],
            )
            weight = 1 / (1 + (dx * dx + dy * dy) / (100 * size))
            u, v = other.filters[X, 0, RATE], other.filters[Y, 0, RATE]
            weights, vx, vy = weights + weight, vx + weight * u, vy + weight * v
            squares += weight * (u * u + v * v)
    vx, vy = vx / (weights + 0.1), vy / (weights + 0.1)
    spread = max(squares - (weights + 0.1) * (vx * vx + vy * vy), 0.0)
    start_filters(
        track,
        sighting,
        scene,
        complex(vx, vy),
        (spread + 0.3 * (100.0**2 + 4 * size)) / (weights + 0.3) + size / 4,
    )

    scene.last_key += 1
    track.key, track.id, track.hits, track.misses = scene.last_key, 0, 0, 0
    track.age_s, track.unseen_s = 0.0, 0.0
    # A box on top of a known object is often a second box of that object.
    track.evidence = -3 * covered if scene.frames else 1.5
    for slot in range(VOTE_SLOTS):
        track.votes[slot, 0], track.votes[slot, 1] = sighting.class_index, 0.0
    note_hit(track, sighting, scene)
    return True


@helper
def note_hit(track: Record, sighting: Record, scene: Record) -> None:
    cast_vote(track.votes, sighting.class_index, sighting.score, track.unseen_s)
    evidence = 8 * (sighting.strength - NEUTRAL_STRENGTH - 0.25 * sighting.covered)
    if track.id and evidence < 0:
        evidence *= 0.15 + 0.85 * sighting.covered  # A known object that stands alone may be faint.
    track.evidence = min(track.evidence + evidence + (0.5 if track.hits else 0.0), _SURE_EVIDENCE)
    if track.id:
        track.evidence = max(track.evidence, -1.0)
        if 0 < track.misses <= MISS_BINS:
            scene.returned[track.misses - 1] += 1
    track.hits += 1
    track.misses, track.unseen_s = 0, 0.0
    if not track.id and track.evidence >= _CONFIRMING_EVIDENCE:
        scene.last_id += 1
        track.id = scene.last_id


@helper
def note_miss(track: Record, scene: Record) -> None:
    if not track.id:
        track.evidence -= 1.5
    elif 0 < track.misses <= MISS_BINS:
        scene.missing[track.misses - 1] += 1
    track.misses += 1


@helper
def _chance_of_return(track: Record, scene: Record) -> float:
    """How often a run of misses this long has turned out brief, in this stream."""
    stays_away = 1.0
    for index in range(track.misses - 1, min(track.misses + 7, MISS_BINS)):
        stays_away *= 1 - (scene.returned[index] + 2 / (index + 2)) / (
            scene.returned[index] + scene.missing[index] + 3
        )
    return 1 - stays_away


@helper
def is_over(track: Record, scene: Record) -> bool:
    if not track.id and track.evidence < _HOPELESS_EVIDENCE:
        return True
    # A glimpse is not remembered for as long as an old acquaintance.
    seen_s = track.age_s - track.unseen_s
    return bool(
        track.unseen_s
        > (min(scene.max_lost_s, 0.5 + 4 * seen_s) if track.misses else scene.max_lost_s)
    )


@helper
def is_reported(track: Record, scene: Record) -> bool:
    """A missed object is reported only while its predicted box is likely to be on it."""
    if not track.id or track.evidence < 0:
        return False
    if not track.misses:
        return True
    if _chance_of_return(track, scene) < 0.5:
        return False
    if track.hits <= 2 * track.misses or track.unseen_s > scene.max_predicted_s:
        return False
    for axis in range(2):
        place, length = track.filters[axis, 0, VALUE], track.height if axis else track.width
        if math.sqrt(track.filters[axis, 0, VARIANCE]) > 0.25 * length:
            return False
        if (
            place - length / 2 < scene.extent[axis] + 1
            or place + length / 2 > scene.extent[2 + axis] - 1
        ):
            return False
    return True
