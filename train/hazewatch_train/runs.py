"""A run folder: what a training was given, how it went, and what it made. See docs/training.md."""

import csv
import fcntl
import io
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch.image_files import is_clutter

FORMAT = 1
RUNS = Path("build/runs")
HISTORY_COLUMNS = ("epoch", "loss", "balanced_accuracy", "val_loss", "val_balanced_accuracy", "seconds")
Epoch = dict[str, float]


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings_file = folder / "settings.json"
        self.splits_file = folder / "splits.json"
        self.history_file = folder / "history.csv"
        self.curves_file = folder / "curves.png"
        self.model_file = folder / "model.keras"
        self.h5_file = folder / "model.h5"  # only when asked for
        self.results_file = folder / "results.json"  # written last
        self.checkpoints = folder / "checkpoints"

    @property
    def started(self) -> bool:
        return self.settings_file.is_file()

    @property
    def finished(self) -> bool:
        return self.results_file.is_file()

    def settings(self) -> dict[str, Any]:
        return read_json(self.settings_file)

    def splits(self) -> dict[str, Any]:
        """For each split, the label of each photo by its path inside the data folder."""
        return read_json(self.splits_file)

    def results(self) -> dict[str, Any]:
        return read_json(self.results_file)

    def history(self) -> list[Epoch]:
        text = self.history_file.read_text(encoding="utf-8-sig") if self.history_file.exists() else ""
        try:
            return [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(io.StringIO(text))]
        except (ValueError, TypeError) as error:
            raise HazewatchError(f"{self.history_file} was edited; delete it to train afresh") from error

    def write_history(self, history: Sequence[Epoch]) -> None:
        rows = [[f"{row[name]:.6g}" if name in row else "" for name in HISTORY_COLUMNS] for row in history]
        lines: Iterable[Sequence[str]] = (HISTORY_COLUMNS, *rows)
        replace_file(self.history_file, "".join(",".join(line) + "\n" for line in lines).encode())

    def check_free_for(self, recipe: dict[str, Any]) -> None:
        """Refuse a folder that holds anything but a run of this recipe."""
        if self.started:
            theirs = self.settings()["recipe"]
            if changed := [key for key, value in _as_stored(recipe).items() if theirs.get(key) != value]:
                raise HazewatchError(
                    f"{self.folder} holds a run with another `{changed[0]}` ({theirs.get(changed[0])}); "
                    "give its settings to resume it, or another --out"
                )
        elif self.folder.exists() and not all(is_clutter(path.name) for path in self.folder.iterdir()):
            raise HazewatchError(f"{self.folder} is not empty, and is not a run; give another --out")

    def has_settings(self, settings: dict[str, Any]) -> bool:
        stored, wanted = self.settings(), _as_stored(settings)
        return all(stored.get(key) == wanted[key] for key in ("recipe", "labels", "data_digest"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise HazewatchError(f"another training is using {self.folder}; wait for it") from error
            yield
        finally:
            os.close(descriptor)


def write_json(path: Path, fields: dict[str, Any]) -> None:
    replace_file(
        path, json.dumps({"format": FORMAT, **fields}, indent=1, ensure_ascii=False).encode() + b"\n"
    )


def run_for(settings: dict[str, Any]) -> Run:
    """An interrupted run under build/runs with these settings, or else a new one."""
    runs = _all_runs()
    for run in runs:
        if run.started and not run.finished and run.has_settings(settings):
            return run
    for number in itertools.count(len(runs) + 1):
        folder = RUNS / f"{number:03}-{settings['recipe_name']}"
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return Run(folder)


def latest_run() -> Run:
    finished = [run for run in _all_runs() if run.finished]
    if not finished:
        raise HazewatchError(f"there is no finished run in {RUNS}; run `hazewatch train`, or name a run")
    return max(finished, key=lambda run: str(run.results()["finished"]))


def scratch_near(out: Path | None) -> Path:
    """A folder for large nameless files. Not the system's temporary one, which is often held in memory."""
    return next(folder for folder in ((out or RUNS).absolute() / "file").parents if folder.is_dir())


def _all_runs() -> list[Run]:
    return [Run(folder) for folder in sorted(RUNS.glob("*")) if folder.is_dir()]


def _as_stored(fields: dict[str, Any]) -> dict[str, Any]:
    return dict(json.loads(json.dumps(fields)))


def read_json(path: Path) -> dict[str, Any]:
    try:
        fields = dict(json.loads(path.read_bytes()))
        version = fields.pop("format")
    except (ValueError, TypeError, KeyError) as error:
        raise HazewatchError(f"{path} is damaged, or not from `hazewatch train`; train again") from error
    if version != FORMAT:
        raise HazewatchError(f"{path} needs a newer hazewatch (it has format {version})")
    return fields
