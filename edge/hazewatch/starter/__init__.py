"""A few freely licensed photos (see CREDITS.md) and simulated haze, for a first run with no data."""

from pathlib import Path

import cv2
import numpy as np

from hazewatch.images import Pixels

THICKEST = 4.0  # optical depth of the far distance at density 1: under 2% of its contrast is left
NEAREST = 0.3  # distance of the picture's bottom edge, as a share of the far distance


def starter_photos() -> list[Path]:
    """Clear outdoor photos, the widest views first."""
    return sorted(Path(__file__).parent.glob("*.jpg"))


def add_haze(image: Pixels, density: float, rng: np.random.Generator) -> Pixels:
    """Veil an RGB picture by the scattering model, from none at density 0 to thick fog at 1.

    Distance is guessed: it grows from the bottom edge up to a horizon, a little unevenly.
    """
    height, width = image.shape[:2]
    horizon = rng.uniform(0.3, 0.5)
    distance = np.interp(np.linspace(0, 1, height), (horizon, 1), (1, NEAREST)).astype(np.float32)
    patches = cv2.resize(rng.uniform(0.85, 1.15, (3, 4)).astype(np.float32), (width, height))
    transmission = np.exp(-THICKEST * density * distance[:, None] * patches)[..., None]
    warmth = rng.uniform(-6, 10)  # from bluish mist to yellowish smog
    airlight = (rng.uniform(170, 225) + warmth * np.array([1, 0.3, -1])).astype(np.float32)
    return np.asarray(np.rint(airlight + (image - airlight) * transmission), np.uint8)
