"""Make a camera forget its reference and learn its view afresh. Readings and frames are left alone."""

import argparse

from hazewatch.camera_choice import choose_camera
from hazewatch.commands.capture import add_config_argument
from hazewatch.config import load_config
from hazewatch.locks import run_lock


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_argument(parser)
    parser.add_argument("--camera", metavar="NAME", help="which of the station's cameras, if it has several")


def run(options: argparse.Namespace) -> int:
    config = load_config(options.config)
    camera = choose_camera(config, options.camera)
    from hazewatch.site.store import forget

    folder = config.state_folder(camera.name)
    had_reference = False
    if folder.is_dir():
        with run_lock(config.data_dir, camera.name):
            had_reference = forget(folder)
    outcome = "learns its view afresh, and its rows are provisional until it has"
    print(f"{camera.name} {outcome if had_reference else f'has no reference in {folder}'}")
    return 0
