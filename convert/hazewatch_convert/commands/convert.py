"""Turn a trained model into a file for stations, and score that file. A failed check writes none."""

import argparse
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch.model_file import SHIPPED_MODEL
from hazewatch_train.runs import Run, latest_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="?", type=Path, metavar="RUN", help="default: the latest finished run in build/runs"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("build/model.tflite"), metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument(
        "--precision", choices=("int8", "float16", "float32"), default="int8", help="default: %(default)s"
    )
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="the run's photos, if they have moved")


def run(options: argparse.Namespace) -> int:
    out: Path = options.out
    if out.suffix.lower() != ".tflite" or out.is_dir():
        raise HazewatchError(f"--out must name a file that ends in .tflite; got {out}")
    if out.resolve() == SHIPPED_MODEL.resolve():
        raise HazewatchError(f"{out} is the shipped model, which is never overwritten; give another --out")
    trained = _finished_run(options.source)

    from hazewatch_train.messages import say, start_keras

    start_keras("tensorflow")
    from hazewatch_convert.checked import convert_and_check
    from hazewatch_convert.sources import from_run
    from hazewatch_train.dataset.starter import STARTER_NOTICE

    say(f"Checking {trained.folder}")
    with from_run(trained, options.data) as source:
        # An older model left in place would be deployed in the belief that it is this one.
        if out.exists():
            out.replace(out.with_name(f"{out.name}.previous"))
            say(f"Kept the older model as {out}.previous")
        conversion = convert_and_check(source, out, options.precision)
    print(conversion.table())
    if conversion.fault:
        raise HazewatchError(f"{conversion.fault}, so {out} was not written; try --precision float16")
    print(f"Wrote {out}")
    if conversion.origin["starter"]:
        print(STARTER_NOTICE)
    elif conversion.origin["validation"]["clearly_worse_than_shipped"]:
        print("The shipped model is clearly better on these photos; stations should keep it.")
    return 0


def _finished_run(source: Path | None) -> Run:
    if source is None:
        return latest_run()
    named = Run(source.parent if source.is_file() else source)
    if not named.started:
        raise HazewatchError(f"{source} is not a run; give a folder that `hazewatch train` wrote")
    if not named.finished:
        raise HazewatchError(f"the run {source} is unfinished; repeat its `hazewatch train` command")
    return named
