"""The `--camera` option of the commands that work on one of a station's cameras."""

from hazewatch.config import Camera, Config
from hazewatch.errors import HazewatchError


def choose_camera(config: Config, name: str | None) -> Camera:
    chosen = [camera for camera in config.cameras if name in (None, camera.name)]
    if len(chosen) == 1:
        return chosen[0]
    cause = "has several cameras" if chosen else f"has no camera {name!r}"
    names = ", ".join(camera.name for camera in config.cameras)
    raise HazewatchError(f"{config.name} {cause}; give --camera with one of: {names}")
