"""Starts the release that this file lies in. A deploy copies it there, as `hazewatch`."""

import os
import sys

# `current` is followed once, so a run that straddles a switch takes everything from one release.
RELEASE = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120


def find_libraries() -> None:
    with open(f"{RELEASE}/libraries.txt", "rb") as file:  # noqa: PTH123
        sys.path += os.fsdecode(file.read()).splitlines()


if __name__ == "__main__":
    find_libraries()
    config = f"{os.path.dirname(__file__)}/station.toml"  # noqa: PTH120
    sys.argv = [f"{RELEASE}/station.toml" if word == config else word for word in sys.argv]
    from hazewatch.cli import main

    main()
