"""Laying collected frames out in a folder for each class, for a user to correct and train on."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from hazewatch.atomic import replace_file
from hazewatch.log import read_readings
from hazewatch_fleet.collect.station import frame_path

# Names laid out before, one a line, so that a frame which the user deleted stays deleted.
LEDGER = ".laid-out"
MAX_PIECE_BYTES = 100
TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")


def lay_out(stations: list[Path], out: Path) -> Counter[str]:
    """Copy each frame once, ever, into the folder of its row's label. Return the new ones by label."""
    out.mkdir(parents=True, exist_ok=True)
    ledger = out / LEDGER
    noted = set(ledger.read_text("utf-8").splitlines()) if ledger.exists() else set()
    present = {path.name for path in out.rglob("*.jpg")}
    added: Counter[str] = Counter()
    with ledger.open("a", encoding="utf-8", buffering=1) as file:
        for source, label, name in (frame for station in stations for frame in _labelled_frames(station)):
            if name in noted:
                continue
            if name not in present:
                (out / label).mkdir(exist_ok=True)
                replace_file(out / label / name, source.read_bytes())
                added[label] += 1
            file.write(f"{name}\n")
    return added


def _labelled_frames(station: Path) -> Iterator[tuple[Path, str, str]]:
    """The collected log only grows, so a frame gets the same name every time."""
    taken: Counter[str] = Counter()
    for row in read_readings(station):
        source = frame_path(station, row.frame)
        if source and row.status == "ok" and row.label and TIME.fullmatch(row.time):
            # The trainer keeps files together whose names agree up to the time of day.
            stem = f"{station.name}--{_plain(row.camera)}--{re.sub('[-:]', '', row.time)}"
            taken[stem] += 1
            if source.is_file():
                yield (
                    source,
                    _plain(row.label),
                    f"{stem}-{taken[stem]}.jpg" if taken[stem] > 1 else f"{stem}.jpg",
                )


def _plain(text: str) -> str:
    """A station's text as one piece of a path."""
    return re.sub(r"[^\w -]", "_", text).encode()[:MAX_PIECE_BYTES].decode(errors="ignore")
