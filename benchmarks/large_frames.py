"""Synthetic 12 px drones in 4K: scheduled tiles against full tiling and against shrinking."""

import time

import cv2
import numpy as np

from uav_tracker import Pipeline
from uav_tracker.boxes import cxcywh_from_xyxy
from uav_tracker.cli.console import text_table
from uav_tracker.simulation.backdrops import sky
from uav_tracker.simulation.flyers import drone
from uav_tracker.simulation.sprites import render

SIZE, FPS, FRAMES, DRONES = np.array([3840, 2160]), 30, 150, 8
METHODS = {
    "scheduled (default)": ({}, 1),
    "full tiling": ({"scan_period_s": 0}, 1),
    "shrunk to 1280x720": ({}, 3),
    "shrunk to 640x360": ({}, 6),
}


def main():
    rng, table = np.random.default_rng(0), []
    background = sky(rng, *SIZE.tolist(), cloud_cover=0.15, horizon=0.9)
    sprites = [render(drone(rng), 14, (rng.uniform(0, 7), 0.2, 0)) for _ in range(DRONES)]
    starts, steps = (
        rng.uniform((0.15, 0.2), (0.85, 0.6), (DRONES, 2)) * SIZE,
        rng.uniform(-2.5, 2.5, (DRONES, 2)),
    )
    arrivals = rng.integers(1, FRAMES // 2, DRONES)
    print("widths in pixels:", *(sprite.alpha.shape[1] for sprite in sprites))
    for name, (settings, shrink) in METHODS.items():
        pipeline, hits, elapsed_s = Pipeline(**settings), np.zeros((FRAMES, DRONES), bool), []
        for index in range(FRAMES):
            image, places = background.copy(), (starts + index * steps).astype(int)
            for row in np.flatnonzero(arrivals <= index):
                sprites[row].draw(
                    image, *(places[row] - np.array(sprites[row].alpha.shape[::-1]) // 2)
                )
            start_s = time.perf_counter()
            if shrink > 1:
                image = cv2.resize(image, (SIZE // shrink).tolist(), interpolation=cv2.INTER_AREA)
            tracks = pipeline.step(image, index / FPS)
            elapsed_s.append(time.perf_counter() - start_s)
            centres = cxcywh_from_xyxy(tracks.boxes_xyxy)[:, :2] * shrink
            hits[index] = (np.abs(places[:, None] - centres).max(axis=2) < 12).any(axis=1) & (
                arrivals <= index
            )
        waits = (hits.argmax(axis=0) - arrivals)[hits.any(axis=0)] / FPS
        table.append(
            {
                "method": name,
                "recall %": 100 * float(hits.sum() / (FRAMES - arrivals).sum()),
                "drones found": f"{len(waits)} of {DRONES}",
                "longest wait, s": f"{waits.max(initial=0):.2f}",
                "ms a frame": 1000 * float(np.mean(elapsed_s[5:])),
            }
        )
    print(text_table(table))


if __name__ == "__main__":
    main()
