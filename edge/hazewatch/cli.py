"""The `hazewatch` command: finds the subcommand, loads only that, and reports mistakes in one line."""

import argparse
import importlib
import os
import sys
from typing import NoReturn

from hazewatch import __version__
from hazewatch.errors import HazewatchError

# Each is the module PACKAGE.commands.NAME, with `add_arguments(parser)` and `run(options) -> int`.
COMMANDS = {
    "capture": ("hazewatch", "take one reading from each camera; this is what cron runs"),
    "classify": ("hazewatch", "judge single photos"),
    "replay": ("hazewatch", "run an archive of frames through a station, in time order"),
    "reset": ("hazewatch", "make a camera learn its view afresh"),
    "doctor": ("hazewatch", "check a station and say what to fix"),
    "train": ("hazewatch_train", "train a network on a folder for each class"),
    "tune": ("hazewatch_convert", "search for the best settings of a recipe"),
    "evaluate": ("hazewatch_train", "score and compare models on labelled photos"),
    "inspect": ("hazewatch_train", "draw what a model has learned"),
    "data": ("hazewatch_train", "check a data set, or fetch one"),
    "convert": ("hazewatch_convert", "quantize a trained model, and check the result"),
    "init": ("hazewatch_fleet", "write a station's config"),
    "deploy": ("hazewatch_fleet", "install or update stations over SSH"),
    "rollback": ("hazewatch_fleet", "return a station to its previous release"),
    "uninstall": ("hazewatch_fleet", "take hazewatch off a station, and keep its data"),
    "status": ("hazewatch_fleet", "show each station's health"),
    "collect": ("hazewatch_fleet", "bring new readings and frames to this machine"),
    "report": ("hazewatch_fleet", "write one HTML page about a station or a fleet"),
    "calibrate": ("hazewatch_fleet", "compare a camera with a nearby instrument"),
}
EXTRAS = {"hazewatch_train": "train", "hazewatch_convert": "train", "hazewatch_fleet": "fleet"}
USER_MISTAKE = 2
INTERRUPTED = 130
READER_LEFT = 141


class OneLineParser(argparse.ArgumentParser):
    def _get_formatter(self) -> argparse.HelpFormatter:
        # Asking the terminal for its width would import shutil and its compressors on every run.
        return argparse.HelpFormatter(self.prog, width=100)

    def error(self, message: str) -> NoReturn:
        raise HazewatchError(f"{message}; see `{self.prog} --help`")


def overview() -> str:
    commands = "\n".join(f"  {name:<10} {summary}" for name, (_, summary) in COMMANDS.items())
    return f"usage: hazewatch COMMAND [--help]\n       hazewatch --version\n\ncommands:\n{commands}"


def dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(f"hazewatch {__version__}" if name == "--version" else overview())
        return 0
    if name not in COMMANDS:
        from difflib import get_close_matches

        hint = "".join(f" (did you mean `{near}`?)" for near in get_close_matches(name, COMMANDS, 1))
        raise HazewatchError(f"there is no command {name!r}{hint}; see `hazewatch --help`")
    package, summary = COMMANDS[name]
    if package == "hazewatch":
        # NumPy's idle BLAS threads would burn more CPU than the inference does.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    try:
        command = importlib.import_module(f"{package}.commands.{name}")
        parser = OneLineParser(prog=f"hazewatch {name}", description=command.__doc__ or summary)
        command.add_arguments(parser)
        return int(command.run(parser.parse_args(rest)))
    except ModuleNotFoundError as error:
        if package not in EXTRAS:
            raise
        raise HazewatchError(
            f"`{name}` needs {error.name}, from the `{EXTRAS[package]}` extra; "
            f'in the hazewatch checkout, run: pip install ".[{EXTRAS[package]}]"'
        ) from error


def main() -> NoReturn:
    try:
        try:
            code = dispatch(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(READER_LEFT)
    except (HazewatchError, OSError) as error:
        print(f"hazewatch: {error}", file=sys.stderr)
        code = USER_MISTAKE
    except KeyboardInterrupt:
        code = INTERRUPTED
    if sys.argv[1:2] in (["capture"], ["classify"], ["replay"]):
        os._exit(code)  # all is flushed, and teardown is a tenth of a short run
    sys.exit(code)
