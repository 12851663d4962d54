"""Turn a trained model into a file for stations, and score that file. A failed check writes none."""

import argparse
import sys
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch.model_file import SHIPPED_MODEL
from hazewatch_train.runs import Run, latest_run
from hazewatch_train.saved.options import (
    Description,
    add_description_arguments,
    description_from,
    is_tflite,
    run_of,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="RUN|FILE",
        help="a run, or a .h5 or .keras file (default: the latest finished run in build/runs)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("build/model.tflite"),
        metavar="FILE",
        help="a name that ends in .h5 saves a run for Keras instead (default: %(default)s)",
    )
    parser.add_argument(
        "--precision", choices=("int8", "float16", "float32"), default="int8", help="default: %(default)s"
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="labelled photos for a FILE; for a run, its photos if they have moved",
    )
    add_description_arguments(parser)


def run(options: argparse.Namespace) -> int:
    out: Path = options.out
    if out.suffix.lower() not in (".tflite", ".h5") or out.is_dir():
        raise HazewatchError(f"--out must name a file that ends in .tflite or .h5; got {out}")
    if out.resolve() == SHIPPED_MODEL.resolve():
        raise HazewatchError(f"{out} is the shipped model, which is never overwritten; give another --out")
    given, as_h5 = description_from(options), out.suffix.lower() == ".h5"
    trained = _finished_run(options.source)
    if trained and given != Description():
        raise HazewatchError(
            f"the run {trained.folder} knows its labels and scaling; leave those options out"
        )
    if not trained and (as_h5 or is_tflite(options.source)):
        raise HazewatchError(f"{options.source} cannot be made into {out.name}; give a run")
    if not trained and not options.data:
        raise HazewatchError(
            f"converting {options.source} takes photos of its classes; give them with --data"
        )

    from hazewatch_train.messages import say, start_keras

    start_keras("tensorflow")
    if trained and as_h5:
        from hazewatch_train.saved.h5 import save_h5

        _make_way(out)
        save_h5(trained, out)
        print(f"Wrote {out}")
        return 0

    from hazewatch_convert.checked import convert_and_check
    from hazewatch_convert.sources import from_file, from_run
    from hazewatch_train.dataset.starter import STARTER_NOTICE

    say(f"Checking {trained.folder if trained else options.source}")
    with (
        from_run(trained, options.data)
        if trained
        else from_file(options.source, given, options.data) as source
    ):
        _make_way(out)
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


def _make_way(out: Path) -> None:
    """An older model left in place would be deployed in the belief that it is this one."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.exists():
        out.replace(out.with_name(f"{out.name}.previous"))
        print(f"Kept the older model as {out}.previous", file=sys.stderr)


def _finished_run(source: Path | None) -> Run | None:
    """None for a model file that belongs to no run."""
    if source is None:
        return latest_run()
    if source.is_file() and not run_of(source):
        return None
    named = Run(source.parent if source.is_file() else source)
    if not named.started:
        raise HazewatchError(
            f"{source} is not a run; give a folder that `hazewatch train` wrote, or a .h5 file"
        )
    if not named.finished:
        raise HazewatchError(f"the run {source} is unfinished; repeat its `hazewatch train` command")
    return named
