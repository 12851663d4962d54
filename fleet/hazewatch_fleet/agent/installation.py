"""Where an installed station keeps what. docs/deploy.md draws the layout."""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hazewatch.errors import HazewatchError

FORMAT = 1
Json = dict[str, Any]


class Installation:
    def __init__(self, folder: str) -> None:
        self.folder = Path.home() / Path(folder).expanduser()
        self.current = self.folder / "current"
        # All that a deploy may delete lies in here, whatever else the user keeps in the folder.
        self.software = self.folder / ".hazewatch"
        self.releases = self.software / "releases"
        self.parts = self.software / "parts"
        self.incoming = self.software / "incoming"

    def running(self) -> Json | None:
        return self.release(self.current.readlink().name) if self.current.is_symlink() else None

    def release(self, number: object) -> Json | None:
        try:
            record: Json = json.loads((self.releases / str(number) / "release.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        if record["format"] > FORMAT:
            raise HazewatchError("a newer hazewatch installed this station; update this host")
        return record

    def numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self.releases.glob("[0-9]*"))

    def resolve(self, path: str) -> Path:
        """A path of the config. Relative ones start at the station's folder, not in a release."""
        return self.folder / Path(path).expanduser()

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.software.mkdir(mode=0o700, exist_ok=True)
        with (self.software / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HazewatchError("another deploy is at work here; try again when it has ended") from None
            yield


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(next(folder for folder in (path, *path.parents) if folder.exists())).free
