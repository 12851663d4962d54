"""Reading a station's data folder, for `status` and `collect`. Nothing here writes."""

import base64
import hashlib
import time
from contextlib import suppress
from pathlib import Path

from hazewatch_fleet.agent.installation import Installation, Json

BATCH_BYTES = 4 * 2**20  # about the most that an interrupted collect has to fetch again
MAX_FRAME_BYTES = 32 * 2**20
MONTH_FILES = "readings/[0-9][0-9][0-9][0-9]-[0-9][0-9].csv"


def identify(folder: str, data_dir: str) -> Json:
    """The config's `data_dir` serves when hazewatch has been taken off the station."""
    station = Installation(folder)
    running = station.running()
    return {
        "running": running,
        "data_dir": running["contents"]["data_dir"] if running else str(station.resolve(data_dir)),
        "timezone": str(Path("/etc/localtime").resolve()).partition("/zoneinfo/")[2],
        "now": time.time(),
    }


def new_rows(_folder: str, data_dir: str, marks: dict[str, str], after: str) -> Json:
    """Whole lines past each file's mark. A file that no longer starts as its mark says is sent whole."""
    files: list[Json] = []
    for path in sorted(path for path in Path(data_dir).glob(MONTH_FILES) if path.name > after):
        if sum(len(file["lines"]) for file in files) >= BATCH_BYTES:
            return {"files": files, "more": True}
        content = path.read_bytes()
        content = content[: content.rfind(b"\n") + 1]
        start = marked_length(content, marks.get(path.name, ""))
        if start < len(content):
            lines = content[start:].decode("latin-1")
            files.append({"name": path.name, "continues": start > 0, "lines": lines, "mark": mark(content)})
    return {"files": files, "more": False}


def mark(content: bytes) -> str:
    return f"{len(content)}:{hashlib.sha256(content).hexdigest()[:16]}"


def marked_length(content: bytes, earlier: str) -> int:
    """How much of the content an earlier mark covers: all that it did then, or nothing."""
    length = int(earlier.partition(":")[0] or 0)
    return length if mark(content[:length]) == earlier else 0


def frame_names(_folder: str, data_dir: str) -> list[str]:
    return sorted(str(path.relative_to(data_dir)) for path in Path(data_dir, "frames").rglob("[!.]*.jpg"))


def read_frames(_folder: str, data_dir: str, names: list[str]) -> list[str]:
    """The first few of the frames, in base 64. One that has since made way for newer ones is empty."""
    frames: list[str] = []
    for name in names:
        if sum(map(len, frames)) >= BATCH_BYTES:
            break
        content = b""
        with suppress(FileNotFoundError), Path(data_dir, name).open("rb") as file:
            content = file.read(MAX_FRAME_BYTES)
        frames.append(base64.b64encode(content).decode())
    return frames
