"""Search for the best settings with Hyperband, and write them as a recipe. The same command resumes."""

import argparse
import math
import shlex
import time
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch_train.recipe import load_recipe
from hazewatch_train.tables import table
from hazewatch_train.tuning.addresses import chief_or_worker
from hazewatch_train.tuning.space import MOST_EPOCHS, Space

SHOWN_TRIALS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="your photos (default: the starter set)")
    parser.add_argument(
        "--recipe",
        default="haze",
        metavar="NAME|FILE",
        help="haze (the default), haze-cnn for the classic space, or any other",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="fix a field, searched or not; may be repeated",
    )
    parser.add_argument(
        "--epochs",
        type=int,
        metavar="N",
        help=f"of the longest trial (default: the recipe's, up to {MOST_EPOCHS})",
    )
    parser.add_argument(
        "--minutes", type=_positive, default=60.0, metavar="N", help="the time budget (default: 60)"
    )
    parser.add_argument("--max-kb", type=_positive, metavar="N", help="a limit on the size of the int8 file")
    parser.add_argument(
        "--max-ms", type=_positive, metavar="N", help="a limit on its inference time, on this machine"
    )
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="default: a folder in build/tuning")
    roles = parser.add_mutually_exclusive_group()
    roles.add_argument(
        "--listen", metavar="IP:PORT", help="be the chief: hand trials to workers, and train none"
    )
    roles.add_argument(
        "--join", metavar="HOST:PORT", help="be a worker of that chief, whose budget and limits hold"
    )


def run(options: argparse.Namespace) -> int:
    deadline = time.monotonic() + 60 * options.minutes
    listen, chief = chief_or_worker(options.listen, options.join)
    recipe = load_recipe(options.recipe, options.set)
    pinned = {override.partition("=")[0].strip().lower().replace("-", "_") for override in options.set}
    epochs = recipe.epochs if "epochs" in pinned else min(recipe.epochs, MOST_EPOCHS)
    space = Space(recipe.changed({"epochs": epochs if options.epochs is None else options.epochs}), pinned)

    from hazewatch_train.dataset.loading import load_dataset
    from hazewatch_train.dataset.starter import STARTER_NOTICE, data_folder
    from hazewatch_train.messages import start_keras
    from hazewatch_train.runs import scratch_near

    with data_folder(options.data) as photos:
        dataset = load_dataset(photos, recipe.size, recipe.seed, scratch_near(options.out))
        start_keras("tensorflow" if options.max_kb or options.max_ms else None)
        from hazewatch_convert.limits import Limits
        from hazewatch_train.tuning.search import Search

        search = Search(space, photos, dataset, {"kb": options.max_kb, "ms": options.max_ms}, options.out)
        if chief:
            search.follow(chief)
            print("The chief has no more trials.")
            return 0
        limits = Limits(dataset.labels, options.max_kb, options.max_ms)
        oracle = search.lead(limits.allow, deadline, listen)

    in_time, rows = time.monotonic() < oracle.deadline, search.rows(oracle)
    if not oracle.completed():
        raise HazewatchError(
            f"no candidate can be used; as to the last, {limits.last_refusal}"
            if in_time
            else "no trial finished in the time; the same command goes on, or give more --minutes"
        )
    print(table(rows[: 1 + SHOWN_TRIALS]))
    print(
        f"\n{len(rows) - 1} trials. "
        + ("The search is complete." if in_time else "The time is up; the same command goes on.")
    )
    data = ["--data", str(options.data)] if options.data else []
    print(
        f"Wrote {search.recipe_file}. The best of many trials is partly luck, so for a fair figure train it:"
    )
    print(f"  {shlex.join(['hazewatch', 'train', *data, '--recipe', str(search.recipe_file)])}")
    if not options.data:
        print(STARTER_NOTICE)
    return 0


def _positive(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")
