"""Train the shipped network, and write a run folder for `hazewatch convert`. It needs a GPU."""

import argparse
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hazewatch.image_files import find_images
from hazewatch.images import read_image
from hazewatch.model_file import HAZE_LABELS
from hazewatch.parallel import map_in_order
from hazewatch_train.recipe import load_recipe
from hazewatch_train.runs import Run, write_json
from stages import train_student, train_teacher

STORED_SIDE = 288


def read_photos(paths: list[Path]) -> Any:
    def read(path: Path) -> Any:
        return cv2.resize(read_image(path), (STORED_SIDE, STORED_SIDE), interpolation=cv2.INTER_CUBIC)

    return np.stack(list(map_in_order(read, paths)))


def rebuild(data: Path, field: Path, run: Run) -> None:
    started = time.monotonic()
    splits = {
        split: {str(path.relative_to(data)): path.parent.name for path in find_images(data / split)}
        for split in ("train", "validation")
    }
    labelled = [data / name for name in splits["train"]]
    unlabelled = [path for kind in ("lookout", "webcam-day") for path in find_images(field / kind)]
    photos = read_photos(labelled + unlabelled)
    hazy = np.array([path.parent.name == "hazy" for path in labelled + unlabelled])
    recipe = load_recipe("haze", ["weights=imagenet", "dropout=0"])

    teacher = train_teacher(photos[: len(labelled)], hazy[: len(labelled)])
    student = train_student(teacher, recipe, photos, hazy)

    run.folder.mkdir(parents=True, exist_ok=True)
    student.save(run.model_file)
    settings = {"recipe_name": "shipped", "recipe": recipe.fields(), "labels": HAZE_LABELS, "starter": False}
    write_json(run.settings_file, {**settings, "data": str(data.resolve()), "data_digest": None})
    write_json(run.splits_file, splits)
    seconds = round(time.monotonic() - started)
    write_json(run.results_file, {"finished": datetime.now(UTC).isoformat(), "seconds": seconds})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds {train,validation}/{clean,hazy}")
    parser.add_argument("--field", type=Path, required=True, help="holds lookout/ and webcam-day/")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    rebuild(options.data, options.field, Run(options.out))
