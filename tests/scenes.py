"""Seeded outdoor scenes with depth, as a fixed camera would see them in any weather.

scene = Scene(seed=1)
scene.frame()                   # clear, RGB uint8; every call has fresh sensor noise
scene.frame(visibility=FOG)     # metres
jpeg(scene.night())             # bytes
"""

import cv2
import numpy as np

CLEAR, SMOG, FOG, DENSE_FOG = 40_000, 1_500, 400, 60
NEAREST_METRES, SKYLINE_METRES = 15, 3_000
AIRLIGHT = np.float32([0.62, 0.63, 0.65])
GAMMA = 2.2


class Scene:
    """Sky, rows of buildings and trees, and a field. `sky` is the sky's share of the height."""

    def __init__(self, seed=0, width=320, height=240, sky=0.35):
        self._random = random = np.random.default_rng(seed)
        self.width, self.height = width, height
        horizon = sky * height
        rows = np.arange(height, dtype=np.float32)[:, None].repeat(width, 1)
        nearness = np.clip((rows - horizon) / (height - horizon), 0, 1)
        self.depth = SKYLINE_METRES * (NEAREST_METRES / SKYLINE_METRES) ** nearness
        self._ground_depth = self.depth[:, 0].copy()
        self.depth[rows < horizon] = np.inf
        self.colour = np.float32([0.10, 0.17, 0.04]) * np.exp(
            0.5 * self._texture(24) + 0.3 * self._texture(90)
        )
        for base in np.sort(random.uniform(0, 0.9, 70) ** 2):
            self._add_object(int(horizon + 2 + base * (height - horizon - 3)), 0.04 + 0.12 * base)
        self._is_sky = np.isinf(self.depth)[..., None]
        whiteness = np.clip(rows / max(horizon, 1), 0, 1)[..., None]
        self._blue_sky = np.float32([0.10, 0.26, 0.70]) + whiteness * np.float32([0.30, 0.30, 0.12])

    def frame(self, visibility=CLEAR, *, overcast=False, light=1.0, snow=False, noise=1.5):
        """Haze follows Koschmieder's law: a thing keeps exp(-3.9 * distance / visibility) of its contrast."""
        colour = self.colour
        if snow:
            colour = np.where(colour[..., 1:2] > 1.4 * colour[..., :1], 0.7 + 0.3 * colour, colour)
        clouds = np.clip(self._texture(5) + 0.3 * self._texture(14), 0, 1)
        sky = AIRLIGHT * (1 - 0.3 * clouds) if overcast else self._blue_sky + clouds * (0.85 - self._blue_sky)
        colour = np.where(self._is_sky, sky, colour * (0.7 if overcast else 1))
        kept = np.exp(-3.9 * np.minimum(self.depth, SKYLINE_METRES * 1.2) / visibility)[..., None]
        return self._expose((colour * kept + AIRLIGHT * (1 - kept)) * light, noise)

    def night(self):
        return self._expose(np.where(self._is_sky, 0.0005, self.colour * 0.004), noise=2.5)

    def infrared(self):
        """Grey, with only the near ground lit by the camera's own lamp."""
        lit = self.colour.mean(2) * np.minimum(3, (40 / self.depth) ** 2) + 0.002
        return self._expose(lit[..., None], noise=3).repeat(3, 2)

    def _expose(self, radiance, noise):
        grain = noise * self._random.standard_normal((self.height, self.width, 1), np.float32)
        return np.clip(255 * np.maximum(radiance, 0) ** (1 / GAMMA) + grain, 0, 255).astype(np.uint8)

    def _texture(self, cells):
        coarse = self._random.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (self.width, self.height), interpolation=cv2.INTER_CUBIC)[..., None]

    def _add_object(self, foot, size):
        random = self._random
        wide, tall = (max(3, int(size * self.height * random.uniform(0.5, 1.6))) for _ in range(2))
        left = int(random.integers(0, self.width - wide))
        mask = np.zeros((self.height, self.width), np.uint8)
        if random.random() < 0.4:
            cv2.ellipse(mask, (left, foot - tall // 2), (wide // 2, tall // 2), 0, 0, 360, 1, -1)
            paint = np.float32([0.03, 0.08, 0.02]) * np.exp(0.6 * self._texture(110))
        else:
            cv2.rectangle(mask, (left, foot - tall), (left + wide, foot), 1, -1)
            pitch = max(2, tall // 6)
            y, x = np.ogrid[: self.height, : self.width]
            windows = (((y - foot) // pitch) % 2 == 0) & (((x - left) // pitch) % 2 == 1)
            wall = random.uniform(0.08, 0.5) * np.float32(
                [1, random.uniform(0.5, 1), random.uniform(0.3, 0.9)]
            )
            paint = np.where(windows[..., None], 0.02, wall).astype(np.float32)
        self.colour[mask > 0] = paint[mask > 0]
        self.depth[mask > 0] = self._ground_depth[foot]


def stamped(frame, text):
    """The frame with a clock or a logo burnt into its top left corner."""
    scale = frame.shape[0] / 640
    frame = frame.copy()
    for colour, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
        cv2.putText(frame, text, (4, int(36 * scale)), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, thickness)
    return frame


def jpeg(frame, quality=90):
    return cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
