"""Train a network on a folder for each class. The same command resumes an interrupted run."""

import argparse
from pathlib import Path

from hazewatch_train.recipe import load_recipe, recipe_names

STARTER_EPOCHS = 2  # eight photos have no more to teach


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="your photos (default: the starter set)")
    parser.add_argument(
        "--recipe",
        metavar="NAME|FILE",
        help=f"a TOML file, or one of {', '.join(recipe_names())} "
        "(default: haze, or transfer with --weights imagenet)",
    )
    parser.add_argument("--epochs", type=int, metavar="N", help="default: the recipe's")
    parser.add_argument(
        "--weights", metavar="START", help="shipped, imagenet (a download) or random; default: the recipe's"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="override any field of the recipe; may be repeated",
    )
    parser.add_argument("--out", type=Path, metavar="RUN", help="default: a new folder in build/runs")
    parser.add_argument("--h5", action="store_true", help="also save the model as RUN/model.h5")


def run(options: argparse.Namespace) -> int:
    name = options.recipe or ("transfer" if str(options.weights).lower() == "imagenet" else "haze")
    shortened = [f"epochs={STARTER_EPOCHS}"] if not options.data and name == "haze" else []
    given = {"epochs": options.epochs, "weights": options.weights}
    named = [f"{field}={value}" for field, value in given.items() if value is not None]
    recipe = load_recipe(name, shortened + options.set + named)

    from hazewatch_train.dataset.starter import STARTER_NOTICE
    from hazewatch_train.training import train

    finished = train(recipe, options.data, options.out)
    results = finished.results()
    kept = f"epoch {results['kept_epoch']}" if results["kept_epoch"] else "the start, which no epoch beat,"
    print(f"Kept {kept} as {finished.model_file} ({results['parameters']:,} parameters)")
    for split in ("validation", "test"):
        figures = results[split]
        print(
            f"{split:<10} balanced accuracy {figures['balanced_accuracy']:.3f} on {figures['images']} photos"
        )
    if options.h5:
        from hazewatch_train.messages import start_keras

        start_keras()
        from hazewatch_train.saved.h5 import save_h5

        save_h5(finished, finished.h5_file)
        print(f"Wrote {finished.h5_file}")
    if not options.data:
        print(STARTER_NOTICE)
    return 0
