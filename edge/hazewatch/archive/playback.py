"""Running an archive's frames through a camera's judge, on all cores."""

import threading
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from hazewatch.errors import CorruptImageError, ModelError
from hazewatch.hush import hushed
from hazewatch.images import read_image
from hazewatch.judge import CameraJudge, Observation
from hazewatch.model import Model
from hazewatch.parallel import map_in_order
from hazewatch.reading import REPLAY_RUN_PREFIX, Reading, format_time
from hazewatch.sun import Place
from hazewatch.verdict import Verdict
from hazewatch.view import View


class Playback:
    """A fresh station with one camera."""

    def __init__(self, model_path: Path | None, view: View, place: Place | None) -> None:
        with hushed():
            model = Model(model_path)
        self._model_path, self.model = model_path, model
        self._per_thread = threading.local()
        self.judge = CameraJudge(model, view, place, state_folder=None)

    def readings(self, frames: list[tuple[float, str]], station: str, camera: str) -> Iterator[Reading]:
        """One for each frame, in order."""
        for (time, path), observation in zip(frames, map_in_order(self._observe, frames), strict=True):
            # Made from the name, so that a second replay writes the very same row.
            run = f"{REPLAY_RUN_PREFIX}{zlib.crc32(bytes(Path(Path(path).name))) >> 12:05x}"
            yield Reading(
                format_time(datetime.fromtimestamp(time, UTC)),
                station,
                camera,
                **self.judge.conclude(observation)._asdict(),
                model=self.model.id,
                clock="synced",
                run=run,
            )

    def _observe(self, frame: tuple[float, str]) -> Observation:
        time, path = frame
        if not hasattr(self._per_thread, "model"):
            self._per_thread.model = Model(self._model_path)
        try:
            pixels = read_image(path, self.judge.decode_side)
            return self.judge.observe(pixels, datetime.fromtimestamp(time, UTC), True, self._per_thread.model)
        except CorruptImageError as error:
            return Verdict("corrupt", detail=str(error))
        except ModelError as error:
            return Verdict("model_error", detail=str(error))
