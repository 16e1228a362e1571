"""The camera's motion, read from the boxes: what all the tracks did that none foresaw."""

import math

import numpy as np

from uav_tracker.compiled import helper
from uav_tracker.tracking.costs import first_from, log_density
from uav_tracker.tracking.kalman import VALUE
from uav_tracker.tracking.motion import innovation, move_filters, place_of, squared, squared_size
from uav_tracker.tracking.tables import LOG_WIDTH, PAIR, Record, Table, X, Y

_FLOW_MEMORY_S = 0.3
_VOTERS = 24
_CANDIDATES = 400
_JUMP_PRICE = 12.0
"""The log odds against the whole scene jumping by one given distance."""


@helper
def _is_witness(track: Record) -> bool:
    return bool(track.id > 0 and track.misses <= 1)


@helper
def _error(track: Record, sighting: Record) -> complex:
    return complex(innovation(track, sighting, X)[0], innovation(track, sighting, Y)[0])


@helper
def _variance(track: Record, sighting: Record) -> float:
    return (innovation(track, sighting, X)[1] + innovation(track, sighting, Y)[1]) / 2


@helper
def find_jump(tracks: Table, sightings: Table) -> complex:
    """If most tracks found nothing where they expected it, the shift that explains most of them."""
    witnesses, content = 0, 0
    for track in tracks:
        if _is_witness(track):
            witnesses += 1
            if track.sighting >= 0:
                sighting = sightings[track.sighting]
                if squared(_error(track, sighting)) < 6 * _variance(track, sighting):
                    content += 1
    if witnesses < 2 or content > 0.6 * witnesses:
        return 0j

    # The gain of each candidate is kept without its position, which depends on the shift.
    candidates, count, seen = np.empty(_CANDIDATES, PAIR), 0, 0
    area = (sightings[-1].box[X] - sightings[0].box[X] + 100) ** 2 if len(sightings) else 0.0
    for row in range(len(tracks)):
        track = tracks[row]
        seen += _is_witness(track)
        if not _is_witness(track) or seen % (1 + witnesses // _VOTERS):
            continue
        reach = min(
            150 + 3 * math.sqrt(squared_size(track)),
            3 * math.sqrt(area / (len(sightings) + 1)) + 100,
        )
        for column in range(first_from(sightings, place_of(track).real - reach), len(sightings)):
            sighting = sightings[column]
            if count == _CANDIDATES or _error(track, sighting).real > reach:
                break
            if squared(_error(track, sighting)) < reach**2:
                gain = log_density(track, sighting, LOG_WIDTH, (0.0, 0.0), 0.0)
                if gain > -2:
                    candidate = candidates[count]
                    candidate.track, candidate.sighting = row, column
                    candidate.gain = gain + min(-sighting.log_clutter, 12.0)
                    count += 1

    best, best_total = 0j, -np.inf
    for proposal in range(-1, count):
        shift, total = 0j, 0.0
        if proposal >= 0:
            shift = _error(
                tracks[candidates[proposal].track], sightings[candidates[proposal].sighting]
            )
            total = -_JUMP_PRICE - abs(shift) / 50
        last_row, track_gain = -1, 0.0
        for candidate in candidates[:count]:
            track, sighting = tracks[candidate.track], sightings[candidate.sighting]
            if candidate.track != last_row:
                last_row, track_gain = candidate.track, 0.0
            slack = 1 + 0.002 * squared(shift)
            if squared(_error(track, sighting) - shift) < 16 * (
                _variance(track, sighting) + slack
            ):
                gain = candidate.gain + log_density(
                    track, sighting, X, (shift.real, shift.imag), slack
                )
                total += max(gain - track_gain, 0.0)
                track_gain = max(gain, track_gain)
        if total > best_total:
            best, best_total = shift, total
    return best


@helper
def shift_tracks(tracks: Table, shift: complex, turn: complex, pivot: complex, rate: float) -> None:
    """Move every track by `shift`, zoom and roll it about `pivot`, and add `rate` times that to its velocity."""
    for track in tracks:
        move = shift + turn * (place_of(track) - pivot)
        move_filters(track, move, rate * move)


@helper
def remove_common_error(tracks: Table, sightings: Table, scene: Record, jumped: bool) -> float:
    """Fit a shift, zoom and roll to the matches, and apply as much of it as is not noise.

    Returns the variance that is left in the shift.
    """
    shift, turn, pivot, count = 0j, 0j, 0j, 0
    shift_variance, turn_variance = scene.shake[0], scene.shake[1]
    for attempt in range(4):  # Reweighted least squares, from a wide start.
        weights, moments, errors, places, products, count = 0.0, 0.0, 0j, 0j, 0j, 0
        for track in tracks:
            if _is_witness(track) and track.sighting >= 0:
                sighting, place = sightings[track.sighting], place_of(track)
                error, variance = _error(track, sighting), _variance(track, sighting)
                left = squared(error - shift - turn * (place - pivot))
                weight = 1.4 / (variance + left / 5 + (0.0 if attempt else scene.shake[0]))
                weights, moments = weights + weight, moments + weight * squared(place)
                errors, places = errors + weight * error, places + weight * place
                products, count = products + weight * error * place.conjugate(), count + 1
        if count < 3:  # So few objects may as well have swerved themselves.
            return 0.0
        pivot, shift = places / weights, errors / weights
        moments = max(moments - weights * squared(pivot), 1e-9)
        turn = (products - errors * pivot.conjugate()) / moments
        # A fit far beyond its own noise is believed, however calm the camera has been.
        shift_prior = 1e4 if jumped else max(scene.shake[0], squared(shift) / 2 - 3 / weights)
        turn_prior = max(scene.shake[1], squared(turn) / 2 - 4 / moments) if count > 5 else 1e-12
        shift_variance, turn_variance = (
            1 / (weights + 1 / shift_prior),
            1 / (moments + 1 / turn_prior),
        )
        shift, turn = shift * weights * shift_variance, turn * moments * turn_variance

    rate = scene.dt / (scene.dt + 0.5)
    scene.shake[0] += max(rate, 0.1) * (
        squared(shift) / 2 + shift_variance + 1e-3 - scene.shake[0]
    )
    scene.shake[1] += max(rate, 0.1) * (squared(turn) / 2 + turn_variance + 1e-9 - scene.shake[1])
    last = complex(scene.last_shift[0], scene.last_shift[1])
    agreement = 2 * (shift * last.conjugate()).real / (squared(shift) + squared(last) + 1e-9)
    scene.persistence = min(max(scene.persistence + 0.05 * agreement, 0.0), 1.0)
    scene.last_shift[0], scene.last_shift[1] = shift.real, shift.imag
    shift_tracks(tracks, shift, turn, pivot, scene.persistence / scene.dt)
    return float(shift_variance)


@helper
def follow_flow(tracks: Table, scene: Record) -> None:
    """Pass a change in the background's velocity on to every track, before predicting.

    Only changes are passed on, so nothing jolts when the background turns to blank sky and back.
    """
    is_fresh = scene.flow_age_s < _FLOW_MEMORY_S
    rate = scene.dt / (scene.dt + _FLOW_MEMORY_S)
    for term in range(2):
        now = scene.flow[term] / scene.dt if scene.has_flow else scene.steady_flow_rate[term]
        change = now - scene.flow_rate[term] if is_fresh else 0j
        if change:
            for track in tracks:
                move_filters(track, 0j, change * place_of(track) if term else change)
        scene.flow_rate[term] = now
        scene.steady_flow_rate[term] += (now - scene.steady_flow_rate[term]) * (
            rate if is_fresh else 1.0
        )
    scene.flow_age_s = 0.0 if scene.has_flow else scene.flow_age_s + scene.dt
    scene.has_flow = False
