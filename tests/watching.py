"""A station watching a synthetic scene, with a stand-in network so that no test hangs on shipped weights."""

from datetime import UTC, datetime, timedelta

import numpy as np

from hazewatch.images import resize
from hazewatch.judge import CameraJudge
from hazewatch.model_file import HAZE_LABELS, ModelInfo
from hazewatch.view import View

START = datetime(2024, 3, 1, tzinfo=UTC)
HOURS = (9, 11, 13, 15)


class ContrastNetwork:
    """Calls a picture hazy when it has little contrast. With a `bias` it is wrong as real networks are."""

    decode_side = 256
    info = ModelInfo(HAZE_LABELS, 0.5, {})

    def __init__(self, bias=0.0, scale=1.0):
        self.bias, self.scale, self.id = bias, scale, f"m-{bias}-{scale}"

    def margin(self, image):
        rows = resize(image, 320, 240)[80:, :, 1].astype(np.float32)
        return float(self.scale * (self.bias - 6 * np.log(np.abs(np.diff(rows)).mean() / 4.8 + 0.01)))


class Watcher:
    """With a `folder`, each frame gets a new judge that loads and saves, as under cron."""

    def __init__(self, model=None, folder=None, view=None, place=None):
        self.model, self.folder, self.view, self.place = (
            model or ContrastNetwork(),
            folder,
            view or View(),
            place,
        )
        self.day = 0
        self.judge = self._new_judge()

    def see(self, frame, moment, clock_is_good=True):
        if self.folder:
            self.judge = self._new_judge()
        verdict = self.judge.judge(frame, moment, clock_is_good)
        self.judge.save()
        return verdict

    def days(self, count, picture, hours=HOURS):
        """The verdicts of the next days; `picture` is called for each frame."""
        first, self.day = self.day, self.day + count
        moments = [
            START + timedelta(days=day, hours=hour) for day in range(first, self.day) for hour in hours
        ]
        return [self.see(picture(), moment) for moment in moments]

    def _new_judge(self):
        return CameraJudge(self.model, self.view, self.place, self.folder)


def said(verdicts):
    """Such as {"site clean", "frozen"}."""
    return {f"{v.basis} {v.label}" if v.status == "ok" else v.status for v in verdicts}
