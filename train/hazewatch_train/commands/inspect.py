"""Print a model's layers, and draw its feature maps, Grad-CAM, augmentation and verdicts."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hazewatch.errors import CorruptImageError, HazewatchError
from hazewatch.image_files import find_images
from hazewatch.model_file import SHIPPED_WEIGHTS
from hazewatch_train.dataset.names import VALIDATION
from hazewatch_train.recipe import Recipe, load_recipe
from hazewatch_train.runs import Run
from hazewatch_train.saved.options import (
    Description,
    add_description_arguments,
    description_from,
    is_tflite,
    model_file,
    run_of,
)

if TYPE_CHECKING:
    from hazewatch_train.evaluation.scoring import Scorer
    from hazewatch_train.inspection.grids import Photos

PICTURES = VERDICTS, AUGMENTATION, GRAD_CAM = "verdicts.png", "augmentation.png", "grad-cam.png"
FEATURE_MAPS = "feature-maps"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        nargs="?",
        default="shipped",
        metavar="MODEL",
        help="a run, a .keras, .h5 or .tflite file, or `shipped` (the default)",
    )
    parser.add_argument(
        "--photo", type=Path, metavar="FILE", help="the one to look into (default: the grid's first)"
    )
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="photos for the grid (default: a run's validation split)"
    )
    parser.add_argument("--layer", metavar="NAME", help="for Grad-CAM (default: the last with feature maps)")
    parser.add_argument(
        "--recipe", metavar="NAME|FILE", help="whose augmentation to show (default: the run's)"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("build/inspection"), metavar="FOLDER", help="default: %(default)s"
    )
    add_description_arguments(parser)


def run(options: argparse.Namespace) -> int:
    file, given = model_file(options.model, SHIPPED_WEIGHTS), description_from(options)
    trained = run_of(file)
    recipe = _recipe(options.recipe or ("haze" if file == SHIPPED_WEIGHTS else None), trained)
    if options.data and not options.data.is_dir():
        raise HazewatchError(f"{options.data} is not a folder; give one with photos, or use --photo")

    from hazewatch.images import read_image
    from hazewatch_train.augment import augments
    from hazewatch_train.evaluation.scoring import open_scorer
    from hazewatch_train.inspection.grids import draw_augmentation, draw_verdicts, sample
    from hazewatch_train.messages import start_keras

    try:
        if options.photo:
            read_image(options.photo)
    except CorruptImageError as error:
        raise HazewatchError(f"cannot look into {options.photo}: {error}; give another --photo") from error
    if not is_tflite(file):
        start_keras("tensorflow")  # for its gradients
    scorer = open_scorer(Path(options.model).absolute().name, file, given)
    if given != Description() and not scorer.described:
        raise HazewatchError(f"{file} carries its own labels and scaling; leave those options out")
    out: Path = options.out
    out.mkdir(parents=True, exist_ok=True)
    for name in PICTURES:  # an earlier model's must not pass for this one's
        (out / name).unlink(missing_ok=True)
    with _photos(options, trained, scorer.labels) as photos:
        readable = draw_verdicts(scorer, sample(photos), out / VERDICTS)
        chosen = options.photo or readable[0]
        _look_inside(scorer, chosen, options.layer, out)
        if recipe and augments(recipe):
            draw_augmentation(read_image(chosen, recipe.size), recipe, out / AUGMENTATION)
        else:
            print(
                f"The recipe {recipe.name} has no augmentation."
                if recipe
                else "To see an augmentation, add --recipe."
            )
    written = [
        name for name in (*PICTURES, FEATURE_MAPS) if (out / name).is_file() or any((out / name).glob("*"))
    ]
    print(f"Wrote {', '.join(written)} in {out}")
    return 0


def _look_inside(scorer: "Scorer", path: Path, layer_name: str | None, out: Path) -> None:
    import numpy as np

    from hazewatch.images import decode_side, read_image, resize
    from hazewatch_train.inspection.sheets import save_sheets
    from hazewatch_train.pictures import short

    if not scorer.network:
        save_sheets({}, out / FEATURE_MAPS)
        print("A .tflite file keeps no layers. For them, feature maps and Grad-CAM, inspect its run.")
        return
    from hazewatch_train.inspection.grad_cam import MOST_CLASSES, draw_grad_cam, explained_layer, grad_cam
    from hazewatch_train.inspection.layers import feature_maps, layer_table

    model, photo = scorer.network.model, read_image(path, decode_side(scorer.width, scorer.height))
    image, layer = resize(photo, scorer.width, scorer.height), explained_layer(model, layer_name)
    maps = feature_maps(model, image)
    print(f"{layer_table(model, maps)}\n\nLooked into {path}")
    save_sheets(maps, out / FEATURE_MAPS)
    if layer:
        probabilities = np.ravel(list(scorer.probabilities([image])))
        heats = {
            f"{short(scorer.labels[n])} {probabilities[n]:.2f}": grad_cam(model, layer, image, int(n))
            for n in np.argsort(-probabilities)[:MOST_CLASSES]
        }
        draw_grad_cam(photo, heats, layer.name, out / GRAD_CAM)


def _recipe(source: str | None, trained: Run | None) -> Recipe | None:
    if source or not trained:
        return load_recipe(source) if source else None
    settings = trained.settings()
    return Recipe(settings["recipe_name"]).changed(settings["recipe"])


@contextmanager
def _photos(options: argparse.Namespace, trained: Run | None, labels: tuple[str, ...]) -> Iterator["Photos"]:
    from hazewatch.starter import starter_photos
    from hazewatch_train.evaluation.labelled import label_number, photos_of_run

    if options.data:
        yield {path: label_number(path.parent.name, labels) for path in find_images(options.data)}
    elif options.photo:
        yield {options.photo: None}
    elif trained:
        with photos_of_run(trained, VALIDATION) as photos:
            yield {photo.path: photo.number for photo in photos}
    else:
        yield dict.fromkeys(starter_photos())
