"""Random variations of a batch of photos, as tensor operations so that a GPU makes them.

Pictures are float RGB from 0 to 1. Each function draws separately for each picture.
"""

from typing import Any

import keras
from keras import ops

SIDE = 320  # twice the student's, so that its picture is an area average, as on a station


class Variations(keras.layers.Layer):
    def __init__(self, seed: int) -> None:
        super().__init__(dtype="float32")
        self.seeds = keras.random.SeedGenerator(seed)
        self.built = True

    def reframe(self, pictures: Any) -> Any:
        """Crop, mirror, soften, and sometimes stretch the top until the view is mostly sky."""
        steps = ops.reshape((ops.arange(SIDE, dtype="float32") + 0.5) / SIDE, (1, SIDE, 1, 1))
        cropped = self.chance(pictures, 0.7)
        width, height = (1 - cropped * self.between(pictures, 0, most) for most in (0.45, 0.35))
        across = ops.where(self.chance(pictures, 0.5) > 0, steps, 1 - steps)
        across = across * width + self.between(pictures, 0, 1) * (1 - width)
        sky = self.between(pictures, 0.4, 0.8)
        stretched = ops.where(steps < sky, steps / sky * 0.2, 0.2 + (steps - sky) / (1 - sky) * 0.7)
        down = steps * height + self.between(pictures, 0, 0.7) * (1 - height)
        down = ops.where(self.chance(pictures, 0.15) > 0, stretched, down)
        softness = 1 + self.chance(pictures, 0.2) * self.between(pictures, 0, 2)
        rows, columns = (_sampler(places, softness, pictures.shape[1]) for places in (down, across))
        return ops.einsum("bxw,bywc->byxc", columns, ops.einsum("byh,bhwc->bywc", rows, pictures))

    def add_haze(self, pictures: Any, density: Any) -> Any:
        """The scattering model, with a depth guessed from height in the frame and from paleness."""
        down = ops.reshape(ops.linspace(0.0, 1.0, SIDE), (1, SIDE, 1, 1))
        upward = ops.sigmoid((self.between(pictures, 0.4, 0.9) - down) * self.between(pictures, 3, 12))
        paleness = _blur(ops.min(pictures, -1, keepdims=True), 8)
        patches = keras.random.uniform((ops.shape(pictures)[0], 4, 4, 1), seed=self.seeds)
        depth = (
            self.between(pictures, 0.1, 0.4)
            + upward * self.between(pictures, 0.4, 1.0)
            + paleness * self.between(pictures, 0, 0.8)
            + ops.image.resize(patches, (SIDE, SIDE)) * self.between(pictures, 0, 0.4)
        )
        warmth = self.between(pictures, -0.06, 0.1) * ops.convert_to_tensor([1.0, 0.2, -1.0])
        airlight = self.between(pictures, 0.5, 0.9) * (1 + warmth)
        transmission = ops.exp(-density * depth)
        return pictures * transmission + airlight * (1 - transmission)

    def cheapen(self, pictures: Any) -> Any:
        """Imitate cheap cameras: dull, dark, tinted, oversharpened, noisy, with a burnt-in clock."""
        cheap = self.chance(pictures, 0.6)

        def flaw(least: float, most: float, channels: int = 1) -> Any:
            return cheap * self.chance(pictures, 0.6) * self.between(pictures, least, most, channels)

        x = pictures + (pictures - _blur(pictures, 2)) * self.between(pictures, 0, 1.2)
        grey = ops.mean(x, -1, keepdims=True)
        x = ops.clip(x + (x - grey) * flaw(-0.8, 0.3), 1e-4, 1) ** ops.exp(flaw(-0.3, 0.3))
        x = x + (0.5 - x) * flaw(-0.15, 0.25)
        x = x * ops.exp(flaw(-0.7, 0.25) + flaw(-0.1, 0.1, channels=3))
        places = ops.linspace(-1.0, 1.0, SIDE)
        down, across = ops.reshape(places, (1, SIDE, 1, 1)), ops.reshape(places, (1, 1, SIDE, 1))
        x = x * (1 - flaw(0, 0.2) * (down**2 + across**2))
        noise = keras.random.normal((ops.shape(x)[0], SIDE // 2, SIDE // 2, 1), seed=self.seeds)
        noise = ops.image.resize(noise, (SIDE, SIDE), interpolation="nearest")
        x = x + noise * flaw(0, 0.015)
        line = ops.sign(self.between(pictures, -1, 1)) * self.between(pictures, 0.85, 0.97)
        clock = (ops.abs(down - line) < 0.035) & (ops.abs(across - self.between(pictures, -0.7, 0.7)) < 0.3)
        x = ops.where(clock & (self.chance(pictures, 0.1) > 0), ops.cast(noise > 0.3, "float32"), x)
        return ops.round(ops.clip(x, 0, 1) * 255) / 255

    def between(self, pictures: Any, least: float, most: float, channels: int = 1) -> Any:
        return keras.random.uniform((ops.shape(pictures)[0], 1, 1, channels), least, most, seed=self.seeds)

    def chance(self, pictures: Any, probability: float) -> Any:
        return ops.cast(self.between(pictures, 0, 1) < probability, "float32")


def _sampler(places: Any, softness: Any, length: int) -> Any:
    """Weights that read a line of `length` pixels at `places`, given as shares of it."""
    distance = ops.abs(places[..., 0] * length - 0.5 - ops.arange(length, dtype="float32"))
    weights = ops.relu(1 - distance / softness[..., 0])
    return weights / ops.sum(weights, -1, keepdims=True)


def _blur(pictures: Any, factor: int) -> Any:
    return ops.image.resize(ops.average_pool(pictures, factor, factor), (SIDE, SIDE))
