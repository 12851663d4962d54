"""What `capture` remembers of a camera between runs, in DATA_DIR/state/CAMERA/capture.json."""

import json
from pathlib import Path
from typing import NamedTuple

from hazewatch.atomic import replace_file

FORMAT = 1
FILE_NAME = "capture.json"


class Memory(NamedTuple):
    """Times are Unix seconds. Losing all this costs no row: the defaults are those of a new camera."""

    last_run: float = 0.0
    last_look: float = 0.0  # when the camera was last opened
    saw_light: bool = False  # whether that gave a frame that was not dark
    last_frame: float = 0.0  # when a frame was last kept
    state: str = ""  # the last status and label
    file_version: str = ""
    alert: str = ""  # the label that enough readings in a row last agreed on
    streak_label: str = ""
    streak: int = 0


def load_memory(state_folder: Path) -> Memory:
    try:
        stored = dict(json.loads((state_folder / FILE_NAME).read_bytes()))
    except (OSError, ValueError, TypeError):
        return Memory()
    fields = Memory()._asdict().items()
    return Memory(*(stored[key] if type(stored.get(key)) is type(usual) else usual for key, usual in fields))


def save_memory(state_folder: Path, memory: Memory) -> None:
    state_folder.mkdir(parents=True, exist_ok=True)
    replace_file(state_folder / FILE_NAME, json.dumps({"format": FORMAT, **memory._asdict()}).encode())
