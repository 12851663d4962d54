"""Grids of photos: with their verdicts, and as training would change them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hazewatch.errors import HazewatchError
from hazewatch.images import Pixels, resize
from hazewatch_train.augment import augment
from hazewatch_train.dataset.loading import take_turns
from hazewatch_train.evaluation.scoring import Scorer, score_photos
from hazewatch_train.messages import say
from hazewatch_train.pictures import COLUMNS, RIGHT, WRONG, Tile, save_grids, short, thumbnail
from hazewatch_train.recipe import Recipe

VERDICT_ROWS, AUGMENTED_ROWS = 4, 2
Photos = Mapping[Path, int | None]  # with the number of the true label, where that is known


def sample(photos: Photos) -> dict[Path, int | None]:
    """As many as the grid holds, with the classes taking turns."""
    paths = list(photos)
    classes = np.array([-1 if number is None else number for number in photos.values()], np.intp)
    chosen = (
        take_turns(classes, COLUMNS * VERDICT_ROWS)
        if len(paths) > COLUMNS * VERDICT_ROWS
        else range(len(paths))
    )
    return {paths[index]: photos[paths[index]] for index in chosen}


def draw_verdicts(scorer: Scorer, photos: Photos, path: Path) -> list[Path]:
    """Return the photos that could be read."""
    scored = score_photos(scorer, list(photos))
    for photo, cause in scored.unreadable.items():
        say(f"Skipped {photo}: {cause}")
    readable = [photo for photo in photos if photo not in scored.unreadable]
    if not readable:
        raise HazewatchError("there is no readable photo; give JPEG or PNG files")
    tiles = []
    for photo, number, confidence in zip(readable, scored.predicted, scored.confidence, strict=True):
        title, truth = f"{short(scorer.labels[number])} {confidence:.2f}", photos[photo]
        if truth not in (None, number):
            title += f" (is {short(scorer.labels[truth or 0])})"
        colour = "black" if truth is None else RIGHT if truth == number else WRONG
        tiles.append(Tile(thumbnail(photo), title, short(photo.name), colour))
    save_grids([(f"Verdicts of {scorer.name}", tiles)], path)
    return readable


def draw_augmentation(photo: Pixels, recipe: Recipe, path: Path) -> None:
    image, rng = resize(photo, recipe.size, recipe.size), np.random.default_rng(recipe.seed)
    changed = [Tile(augment(image, recipe, rng), "") for _ in range(COLUMNS * AUGMENTED_ROWS - 1)]
    save_grids([(f"Augmentation of the recipe {recipe.name}", [Tile(image, "unchanged"), *changed])], path)
