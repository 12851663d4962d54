"""Train the shipped network, and write a run folder for `hazewatch convert`."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from hazewatch.image_files import find_images
from hazewatch.images import read_image
from hazewatch.model_file import HAZE_LABELS
from hazewatch_train.recipe import load_recipe
from hazewatch_train.runs import Run, write_json
from photos import unlabelled_photos
from student import centre_threshold, train_student
from targets import haze_targets
from teacher import teacher_features


def rebuild(data: Path, run: Run) -> None:
    haze = data / "haze"
    splits = {
        split: {str(path.relative_to(haze)): path.parent.name for path in find_images(haze / split)}
        for split in ("train", "validation")
    }
    photos = [
        read_image(path) for path in [haze / name for name in splits["train"]] + unlabelled_photos(data)
    ]
    hazy = np.array([label == "hazy" for label in splits["train"].values()])
    recipe = load_recipe("haze", ["weights=imagenet"])

    summaries, maps = teacher_features(photos)
    student = train_student(recipe, photos, haze_targets(summaries, hazy), maps)
    held_out = splits["validation"]
    centre_threshold(
        student, [read_image(haze / name) for name in held_out], np.array([*held_out.values()]) == "hazy"
    )

    run.folder.mkdir(parents=True, exist_ok=True)
    student.save(run.model_file)
    settings = {"recipe_name": "shipped", "recipe": recipe.fields(), "labels": HAZE_LABELS, "starter": False}
    write_json(run.settings_file, {**settings, "data": str(haze.resolve()), "data_digest": None})
    write_json(run.splits_file, splits)
    write_json(run.results_file, {"finished": datetime.now(UTC).isoformat()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see models/README.md")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    rebuild(options.data, Run(options.out))
