"""The part of a reading that may hang or crash: camera -> frame -> judge -> evidence. Runs isolated."""

from collections.abc import Callable
from functools import cache

import cv2

from hazewatch.atomic import replace_file
from hazewatch.cameras import CameraError, take_frame
from hazewatch.cameras.file import file_version, why_stale
from hazewatch.errors import CorruptImageError, ModelError
from hazewatch.images import Pixels, resize
from hazewatch.judge import CameraJudge
from hazewatch.model import Model
from hazewatch.reading import format_time
from hazewatch.station.frames import keep_frame
from hazewatch.station.look import STARTING, Look, Outcome, join_details
from hazewatch.verdict import Verdict

UNCERTAIN_BELOW = 0.75
EVIDENCE_SIDE, EVIDENCE_QUALITY = 640, 80

load_model = cache(Model)


class Worker:
    """Before each step it sends the outcome that holds if the step never returns."""

    def __init__(self, look: Look, deadline: float, send: Callable[[Outcome], None]) -> None:
        self._look, self._deadline, self._send = look, deadline, send
        self._outcome = STARTING

    def run(self) -> None:
        cv2.setNumThreads(0)  # starting threads costs more than they save on one small frame
        try:
            self._read()
        except CameraError as error:
            self._report(Verdict("camera_error", detail=str(error)))
        except CorruptImageError as error:
            self._report(Verdict("corrupt", detail=str(error)))
        except ModelError as error:
            self._report(Verdict("model_error", detail=str(error)))
        except Exception as error:  # only its type is told: its words may quote the camera's address
            self._note(f"unexpected {type(error).__name__}")

    def _read(self) -> None:
        look, config, camera = self._look, self._look.config, self._look.camera
        model = load_model(config.model)
        self._outcome = self._outcome._replace(model=model.id)
        judge = CameraJudge(model, camera.view, config.place, config.state_folder(camera.name))

        self._wait_for_camera()
        frame = take_frame(camera, judge.decode_side, self._deadline, self._wait_for_camera)
        # Looked at after reading: a race may then cost one fresh frame, but never judges one twice.
        version, stale = file_version(camera), why_stale(camera, look.memory.file_version)
        if stale:
            self._report(Verdict("frozen", detail=stale))
            return

        self._report(Verdict("model_error"), stage="judging the frame")
        verdict = judge.judge(frame, look.moment, clock_is_good=look.clock != "unsynced")
        self._outcome = self._outcome._replace(file_version=version)
        self._report(verdict)

        try:
            if not look.trial:
                judge.save()
        except OSError as error:
            self._note(f"state not saved: {error.strerror}")
        try:
            if look.trial or is_evidence(look, verdict):
                self._outcome = self._outcome._replace(frame=self._keep(frame))
                self._send(self._outcome)
        except OSError as error:
            self._note(f"frame not saved: {error.strerror}")

    def _keep(self, frame: Pixels) -> str:
        look = self._look
        jpeg = small_jpeg(look.camera.view.apply(frame))
        if not look.trial:
            return keep_frame(look.config, format_time(look.moment), f"{look.camera.name}-{look.run}", jpeg)
        path = look.config.data_dir / "doctor" / f"{look.camera.name}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, jpeg)
        return str(path)

    def _wait_for_camera(self, last_fault: str = "") -> None:
        self._report(Verdict("camera_error", detail=last_fault), stage="waiting for the camera")

    def _note(self, remark: str) -> None:
        verdict = self._outcome.verdict
        self._report(verdict._replace(detail=join_details(verdict.detail, remark)), self._outcome.stage)

    def _report(self, verdict: Verdict, stage: str = "") -> None:
        self._outcome = self._outcome._replace(verdict=verdict, stage=stage)
        self._send(self._outcome)


def is_evidence(look: Look, verdict: Verdict) -> bool:
    """A change of state, an uncertain verdict, or the regular sample."""
    settings, since_last = look.config.frames, look.moment.timestamp() - look.memory.last_frame
    changed = f"{verdict.status} {verdict.label}" != look.memory.state
    uncertain = verdict.confidence is not None and verdict.confidence < UNCERTAIN_BELOW
    # Cron starts a little earlier or later each time, which must not put a sample off by a whole run.
    sample_due = not 0 <= since_last < 0.98 * 60 * settings.sample_minutes
    return settings.save and (changed or uncertain or sample_due)


def small_jpeg(frame: Pixels) -> bytes:
    height, width = frame.shape[:2]
    if (scale := EVIDENCE_SIDE / max(height, width)) < 1:
        frame = resize(frame, max(1, round(width * scale)), max(1, round(height * scale)))
    bgr = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, EVIDENCE_QUALITY])[1].tobytes()
