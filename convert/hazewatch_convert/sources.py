"""What there is to convert: a network, and the photos to calibrate and check it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import keras

from hazewatch.errors import HazewatchError
from hazewatch_train.dataset.starter import data_folder
from hazewatch_train.runs import Run


class Source(NamedTuple):
    model: keras.Model  # RGB in 0..255 to logits
    labels: tuple[str, ...]
    origin: dict[str, Any]  # at least `starter` and `recipe`; it goes to stations, so no paths
    train: dict[Path, str]  # each photo's label
    validation: dict[Path, str]


@contextmanager
def from_run(run: Run, data: Path | None = None) -> Iterator[Source]:
    """`data` says where the run's photos are now, if they have moved."""
    settings, splits = run.settings(), run.splits()
    origin = {
        "starter": settings["starter"],
        "recipe": settings["recipe_name"],
        "trained": run.results()["finished"][:10],
        "data_digest": settings["data_digest"],
        "training_images": len(splits["train"]),
    }
    with data_folder(None if settings["starter"] else data or Path(settings["data"])) as folder:
        if not folder.is_dir():
            raise HazewatchError(f"the run's photos are not in {folder}; say where they are with --data")
        try:
            model = keras.saving.load_model(run.model_file, compile=False)
        except (ValueError, OSError) as error:
            raise HazewatchError(f"{run.model_file} is missing or damaged; train again") from error
        train, validation = (
            {folder / name: label for name, label in splits[split].items()}
            for split in ("train", "validation")
        )
        yield Source(model, tuple(settings["labels"]), origin, train, validation)
