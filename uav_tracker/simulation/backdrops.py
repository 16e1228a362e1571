"""Synthetic backgrounds: skies with clouds, and built-up clutter."""

import cv2
import numpy as np


def fractal_noise(
    rng: np.random.Generator, width: int, height: int, cell_px: float, stretch: float = 1.0
) -> np.ndarray:
    """Noise of unit deviation at every scale up to `cell_px`, `stretch` times wider than tall."""
    noise, roughness = np.zeros((height, width), np.float32), rng.uniform(0.5, 0.65)
    for octave in range(max(int(np.log2(cell_px)), 1)):
        step = cell_px / 2**octave
        coarse = rng.standard_normal(
            (int(height / step) + 2, int(width / step / stretch) + 2), np.float32
        )
        noise += roughness**octave * cv2.resize(
            coarse, (width, height), interpolation=cv2.INTER_CUBIC
        )
    return (noise - noise.mean()) / noise.std()


def sky(
    rng: np.random.Generator, width: int, height: int, cloud_cover: float, horizon: float
) -> np.ndarray:
    """Clouds over hills. `cloud_cover` is from 0 to 1, and `horizon` is a share of the height."""
    down = np.linspace(0, 1, height, dtype=np.float32)[:, None, None]
    zenith = np.array([200, 135, 85], np.float32) + rng.normal(0, 10, 3).astype(np.float32)
    image = np.repeat(
        zenith + down * (np.array([215, 195, 175], np.float32) - zenith), width, axis=1
    )

    density = fractal_noise(rng, width, height, rng.uniform(14, 70), rng.uniform(1.2, 4))
    alpha = np.clip((density - 2.6 + 3.2 * cloud_cover) * rng.uniform(0.5, 2.5), 0, 1)[..., None]
    shade = (density - np.roll(density, 4, axis=0))[..., None]  # Lit from above.
    image += (
        alpha * rng.uniform(0.5, 1) * (rng.uniform(175, 240) + rng.uniform(5, 25) * shade - image)
    )

    for depth, colour in enumerate(([125, 110, 95], [60, 75, 60], [60, 105, 95])):
        ridge = (horizon + 0.05 * depth) * height + (9 - 3 * depth) * fractal_noise(
            rng, width, 4, 128
        )[0]
        land = np.clip(np.arange(height)[:, None] - ridge, 0, 1)[..., None]
        if land.any():
            texture = fractal_noise(rng, width, height, 8, 1 + 2 * depth)[..., None]
            image += land * (np.array(colour, np.float32) + (2 + 2 * depth) * texture - image)
    return np.clip(image, 0, 255).astype(np.uint8)


def clutter(rng: np.random.Generator, image_bgr: np.ndarray, top: int) -> np.ndarray:
    """Cover the image below `top` with walls, windows, poles, road marks, lettering and specks."""
    image = cv2.resize(image_bgr, None, fx=2, fy=2)
    height, width = image.shape[:2]
    slant = rng.uniform(0, 180) if rng.random() < 0.5 else 0.0
    for size in np.sort(4 / rng.uniform(0.0004, 1, rng.integers(150, 1500)) ** 0.62)[::-1]:
        x, y = rng.uniform(0, width), rng.uniform(2 * top, height)
        colour = np.clip(
            rng.uniform(10, 245) + rng.normal(0, rng.choice([4, 12, 50]), 3), 0, 255
        ).tolist()
        kind, angle = rng.random(), slant + rng.normal(0, 5)
        if kind < 0.2:
            axes = (size * rng.uniform(0.3, 0.8, 2)).astype(int).tolist()
            cv2.ellipse(image, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, colour, -1)
        elif kind < 0.24:
            letters = "".join(map(chr, rng.integers(48, 91, rng.integers(1, 9))))
            cv2.putText(
                image,
                letters,
                (int(x), int(y)),
                cv2.FONT_HERSHEY_SIMPLEX,
                min(size / 12, 2),
                colour,
                2,
            )
        else:
            sides = (size * 6, rng.uniform(1, 6)) if kind < 0.4 else size * rng.uniform(0.4, 1.6, 2)
            angle += 90 * rng.integers(2)
            step = 2 * sides[1] * np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
            for copy in range(rng.integers(2, 9) if kind > 0.9 else 1):
                corners = cv2.boxPoints(
                    ((x + copy * step[0], y + copy * step[1]), tuple(sides), angle)
                )
                cv2.fillConvexPoly(image, corners.astype(np.int32), colour)
    small = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    grain = rng.uniform(2, 14) * fractal_noise(rng, width // 2, height // 2, 16)[..., None]
    grain[:top] = 0
    return np.clip(cv2.GaussianBlur(small, (5, 5), rng.uniform(0.4, 1.1)) + grain, 0, 255).astype(
        np.uint8
    )
