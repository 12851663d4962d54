"""Random changes to a training picture: one warp and one colour matrix, both on uint8."""

import math

import cv2
import numpy as np

from hazewatch.images import Pixels
from hazewatch_train.recipe import Recipe

FILLS = {"nearest": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT, "constant": cv2.BORDER_CONSTANT}
LUMA = np.array([0.299, 0.587, 0.114])
BLURRED_SHARE = 0.25


def augments(recipe: Recipe) -> bool:
    return _warps(recipe) or _recolours(recipe) or recipe.blur > 0


def augment(image: Pixels, recipe: Recipe, rng: np.random.Generator) -> Pixels:
    result: cv2.typing.MatLike = image
    if _warps(recipe):
        height, width = image.shape[:2]
        result = cv2.warpAffine(
            result,
            _warp(recipe, np.array([width, height]), rng),
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=FILLS[recipe.fill],
        )
    if _recolours(recipe):
        result = cv2.transform(result, _colour_matrix(recipe, float(LUMA @ cv2.mean(result)[:3]), rng))
    if recipe.blur and rng.random() < BLURRED_SHARE:
        result = cv2.GaussianBlur(result, (0, 0), recipe.blur * rng.uniform(0.3, 1))
    return np.asarray(result, np.uint8)


def _warps(recipe: Recipe) -> bool:
    moves = (recipe.rotation, recipe.shift, recipe.zoom, recipe.shear)
    return any(moves) or recipe.horizontal_flip or recipe.vertical_flip


def _recolours(recipe: Recipe) -> bool:
    return any((recipe.brightness, recipe.contrast, recipe.saturation, recipe.tint))


def _warp(recipe: Recipe, sides: cv2.typing.MatLike, rng: np.random.Generator) -> cv2.typing.MatLike:
    """From an output pixel to its source. The ranges mean what they do in Keras's ImageDataGenerator."""
    draws = rng.uniform(-1, 1, 8)
    turn, shear = math.radians(recipe.rotation * draws[0]), math.radians(recipe.shear * draws[1])
    flips = np.where((draws[2:4] < 0) & (recipe.horizontal_flip, recipe.vertical_flip), -1, 1)
    scales = flips * (1 + recipe.zoom * draws[4:6])
    angles = np.array([turn, turn + shear + math.pi / 2])  # where each axis points
    linear = np.array([np.cos(angles), np.sin(angles)]) * scales
    centre = (sides - 1) / 2
    return np.column_stack([linear, centre - linear @ centre + recipe.shift * draws[6:8] * sides])


def _colour_matrix(recipe: Recipe, mean: float, rng: np.random.Generator) -> cv2.typing.MatLike:
    draws = rng.uniform(-1, 1, 6)
    saturation, contrast = 1 + recipe.saturation * draws[0], 1 + recipe.contrast * draws[1]
    gains = (1 + recipe.brightness * draws[2]) * (1 + recipe.tint * draws[3:])
    mixing = contrast * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    return np.asarray(gains[:, None] * np.column_stack([mixing, np.full(3, (1 - contrast) * mean)]))
