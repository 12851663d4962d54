"""The flow of a reading, for `capture` and `replay` alike: frame -> checks -> network -> site reference."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from hazewatch.frame_checks import check_blank, check_frame, check_night, measure_light
from hazewatch.images import Pixels
from hazewatch.model import Model
from hazewatch.site.edges import thumbnail
from hazewatch.site.reference import Sight
from hazewatch.site.store import CameraMemory
from hazewatch.sun import Place, sun_elevation
from hazewatch.verdict import Verdict
from hazewatch.view import View

FROZEN = Verdict("frozen", detail="the camera repeats one picture")


class OtherTask(NamedTuple):
    """A frame as seen by a model that does not judge haze, for which there is no reference."""

    time: float
    thumb: Pixels
    verdict: Verdict


Observation = Verdict | Sight | OtherTask  # a verdict when the frame checks have settled the matter


class CameraJudge:
    """Judges one camera's frames, and holds what it remembers of that camera."""

    def __init__(self, model: Model, view: View, place: Place | None, state_folder: Path | None) -> None:
        """`state_folder` is DATA_DIR/state/CAMERA; with None, nothing is loaded or saved."""
        self._model, self._view, self._place, self._state_folder = model, view, place, state_folder
        self._has_news = False
        self.memory = CameraMemory(state_folder)
        self.decode_side = view.decode_side(model.decode_side)  # the `min_side` to decode frames at

    def judge(self, frame: Pixels, moment: datetime, clock_is_good: bool) -> Verdict:
        """`frame` is the whole RGB picture, not yet turned or cropped."""
        return self.conclude(self.observe(frame, moment, clock_is_good, self._model))

    def observe(self, frame: Pixels, moment: datetime, clock_is_good: bool, model: Model) -> Observation:
        """The half that needs no memory. Threads may run it side by side, each with its own model."""
        picture = self._view.apply(frame)
        light = measure_light(picture)
        sun = sun_elevation(self._place, moment) if self._place else None
        if not model.info.judges_haze:  # such a model may well be meant for twilight, infrared or grey
            refusal = check_night(light, sun, clock_is_good) or check_blank(light)
            return refusal or OtherTask(moment.timestamp(), thumbnail(picture), model.judge(picture))
        if refusal := check_frame(light, sun, clock_is_good):
            return refusal
        size = f"{frame.shape[1]}x{frame.shape[0]}"
        view = " ".join(f"{number:g}" for number in (self._view.rotate, *self._view.crop))
        return Sight(moment.timestamp(), thumbnail(picture), size, view, model.id, model.margin(picture))

    def conclude(self, observation: Observation) -> Verdict:
        """The half that remembers. Observations must come in the order in which the frames were taken."""
        if isinstance(observation, Verdict):
            return observation
        self._has_news = True
        feed = self.memory.feed
        feed.see(observation.thumb, observation.time)
        if feed.repeats_one_picture:
            return FROZEN
        if isinstance(observation, OtherTask):
            return observation.verdict
        verdict = self.memory.reference.judge(observation, may_learn=not feed.has_stood_still)
        if feed.has_stood_still and verdict.label == "clean":
            return FROZEN
        if self.memory.was_damaged:
            return verdict._replace(detail=f"the stored reference could not be read; {verdict.detail}")
        return verdict

    def save(self) -> None:
        """Store what was learned, atomically. Raises OSError if the disk refuses."""
        if self._state_folder and self._has_news:
            self.memory.save(self._state_folder)
            self._has_news = False
