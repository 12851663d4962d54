"""Score models on every photo of a folder for each class, and compare them."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hazewatch.errors import HazewatchError
from hazewatch.model_file import SHIPPED_MODEL
from hazewatch_train.dataset.names import SPLITS, TEST, TRAIN, class_key, split_named
from hazewatch_train.runs import Run
from hazewatch_train.saved.options import (
    Description,
    add_description_arguments,
    description_from,
    model_file,
    run_of,
)

if TYPE_CHECKING:
    from hazewatch_train.evaluation.labelled import Labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help="a run, a .keras, .h5 or .tflite file, or `shipped` (the default)",
    )
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="default: the test split of the first run"
    )
    parser.add_argument(
        "--split", type=lambda name: split_named(name) or name, choices=SPLITS, help="score only this split"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("build/evaluation"), metavar="FOLDER", help="default: %(default)s"
    )
    add_description_arguments(parser)


def run(options: argparse.Namespace) -> int:
    given, files = description_from(options), _files(options.models or ["shipped"], options.data)
    trained = next(filter(None, map(run_of, files.values())), None)
    if options.data and not options.data.is_dir():
        raise HazewatchError(f"{options.data} is not a folder; give one that holds a folder for each class")
    if not options.data and not trained:
        raise HazewatchError("say which photos to score: --data FOLDER, with a folder for each class")

    from hazewatch_train.dataset.starter import STARTER_NOTICE
    from hazewatch_train.evaluation.comparison import Comparison
    from hazewatch_train.evaluation.figures import chance_advice, chance_level
    from hazewatch_train.evaluation.plots import draw_mistakes, draw_summary
    from hazewatch_train.evaluation.scoring import open_scorer

    scorers = [open_scorer(name, file, given) for name, file in files.items()]
    if given != Description() and not any(scorer.described for scorer in scorers):
        raise HazewatchError("every model given carries its own labels and scaling; leave those options out")
    first = scorers[0]
    for other in scorers:
        if list(map(class_key, other.labels)) != list(map(class_key, first.labels)):
            raise HazewatchError(
                f"{first.name} knows {', '.join(first.labels)}, and {other.name} knows "
                f"{', '.join(other.labels)}; evaluate them one at a time"
            )
    with _photos(options, trained, first.labels) as photos:
        options.out.mkdir(parents=True, exist_ok=True)
        comparison = Comparison(scorers, photos)
        print(comparison.text(), flush=True)
        comparison.write(options.out)
        draw_summary(comparison, options.out / "summary.png")
        draw_mistakes(comparison, options.out / "mistakes.png")

    print()
    if absent := [label for number, label in enumerate(first.labels) if number not in comparison.truth]:
        print(f"There are no photos of {', '.join(absent)}, so balanced accuracy covers only the rest.")
    if TRAIN in comparison.splits:
        print(
            "Photos of the train split flatter a model that learned from them; --split test leaves them out."
        )
    if trained and not options.data and trained.settings()["starter"]:
        print(STARTER_NOTICE)
    for scorer in scorers:
        if scorer.described and comparison.figures[scorer.name]["interval"][0] <= chance_level(
            comparison.truth
        ):
            print(chance_advice(scorer.name, "not clearly better"))
    print(f"Wrote summary.png, mistakes.png, verdicts.csv and figures.json in {options.out}")
    return 0


def _files(models: list[str], data: Path | None) -> dict[str, Path]:
    """By a short name, where that tells them apart."""
    names = [Path(model).absolute().name for model in models]
    files = {}
    for model, name in zip(models, names, strict=True):
        if not data and Path(model).is_dir() and not Run(Path(model)).started:
            raise HazewatchError(f"{model} is not a run; if it holds the photos, write --data {model}")
        files[name if names.count(name) == 1 else model] = model_file(model, SHIPPED_MODEL)
    return files


@contextmanager
def _photos(
    options: argparse.Namespace, trained: Run | None, labels: tuple[str, ...]
) -> Iterator[list["Labelled"]]:
    from hazewatch_train.dataset.layout import read_layout
    from hazewatch_train.evaluation.labelled import labelled_photos, photos_of_run, splits_of_run
    from hazewatch_train.messages import say

    if trained and not options.data:
        with photos_of_run(trained, options.split or TEST) as photos:
            yield photos
        return
    layout = read_layout(options.data)
    if layout.unlabelled:
        say(f"Left out {len(layout.unlabelled)} photo(s) in no class folder, such as {layout.unlabelled[0]}")
    photos = labelled_photos(options.data, layout, labels)
    if recorded := splits_of_run(trained) if trained else {}:  # it may have made splits of its own
        photos = [photo._replace(split=recorded.get(photo.path.resolve(), photo.split)) for photo in photos]
    if options.split and not (photos := [photo for photo in photos if photo.split == options.split]):
        raise HazewatchError(f"{options.data} has no {options.split} split; leave --split out")
    yield photos
