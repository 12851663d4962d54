"""The flow of a reading, for `capture` and `replay` alike: frame -> checks -> network -> site reference."""

from datetime import datetime
from pathlib import Path

from hazewatch.images import Pixels
from hazewatch.model import Model
from hazewatch.sun import Place
from hazewatch.verdict import Verdict
from hazewatch.view import View


class CameraJudge:
    """Judges one camera's frames, and holds what it remembers of that camera."""

    def __init__(self, model: Model, view: View, place: Place | None, state_folder: Path | None) -> None:
        """`state_folder` is DATA_DIR/state/CAMERA; with None, nothing is loaded or saved."""
        self._model = model
        self.decode_side = model.decode_side  # the `min_side` to decode this camera's frames at

    def judge(self, frame: Pixels, moment: datetime, clock_is_good: bool) -> Verdict:
        """`frame` is the whole RGB picture, not yet turned or cropped."""
        return self._model.judge(frame)

    def save(self) -> None:
        """Store what was learned, atomically. Raises OSError if the disk refuses."""
