"""What there is to convert: a network, and the photos to calibrate and check it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np

from hazewatch.errors import HazewatchError
from hazewatch_train.dataset.layout import read_layout
from hazewatch_train.dataset.loading import load_dataset
from hazewatch_train.dataset.starter import data_folder
from hazewatch_train.evaluation.figures import balanced_interval, chance_advice, chance_level
from hazewatch_train.evaluation.labelled import labelled_photos
from hazewatch_train.evaluation.scoring import keras_scorer, score_photos
from hazewatch_train.messages import say
from hazewatch_train.runs import Run
from hazewatch_train.saved.opening import open_network
from hazewatch_train.saved.options import Description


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


@contextmanager
def from_file(path: Path, given: Description, data: Path) -> Iterator[Source]:
    """A Keras file with no run around it. `data` is split as `hazewatch train` would split it."""
    network = open_network(path, given)
    if given != Description() and not network.described:
        raise HazewatchError(f"{path} carries its own labels and scaling; leave those options out")
    known = {photo.path: photo.number for photo in labelled_photos(data, read_layout(data), network.labels)}
    dataset = load_dataset(data, size=1)  # for its splits alone
    train, validation = (
        {data / name: network.labels[known[data / name]] for name in split.names}
        for split in (dataset.train, dataset.validation)
    )
    if network.described:
        # Labels in the wrong order would convert flawlessly, and call every hazy frame clean.
        scored = score_photos(keras_scorer(path.name, network), list(validation))
        truth = np.array([known[photo] for photo in validation])
        low, high = balanced_interval(truth, scored.predicted)
        if high < chance_level(truth):
            raise HazewatchError(chance_advice(path.name, "worse"))
        if low <= chance_level(truth):
            say(chance_advice(path.name, "not clearly better"))
    origin = {"starter": False, "recipe": "imported", **network.origin, "data_digest": dataset.digest}
    yield Source(network.model, network.labels, origin, train, validation)
