"""Which model goes to which station, and the host's answer that the station has to match."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch.model_file import SHIPPED_MODEL, ModelInfo, read_model_file
from hazewatch_fleet.agent.installation import Json
from hazewatch_fleet.deploy.parts import Part, pack

LATEST_MODEL = Path("build/model.tflite")
KNOWN_FRAME_SIZE = (320, 200)
KNOWN_FRAME_HAZE = 0.3  # near the verdict's edge, where a quantized output is not pinned to its limit


class Candidate(NamedTuple):
    path: Path
    info: ModelInfo
    record: dict[str, str]  # what a release notes of its model: id, kind and part
    part: Part


class Choice(NamedTuple):
    record: dict[str, str]
    part: Part | None  # None where only the station has the model
    reason: str


@cache
def candidate(path: Path) -> Candidate:
    content, info, identity = read_model_file(path)
    name = f"model-{hashlib.sha256(content).hexdigest()[:16]}"
    kind = "starter" if info.origin.get("starter") else "haze" if info.judges_haze else "not for haze"
    part = Part(name, lambda: pack([("model.tflite", content), *_known_answer(path)]))
    return Candidate(path, info, {"id": identity, "kind": kind, "part": name}, part)


def objection(info: ModelInfo) -> str | None:
    """Why a model may go to a station only when it is named."""
    if not info.judges_haze:
        return f"it tells {', '.join(info.labels)} apart, not haze"
    if info.origin.get("starter"):
        return "it is a starter model, trained on a few photos with simulated haze"
    is_worse = info.origin.get("validation", {}).get("clearly_worse_than_shipped")
    if is_worse is None:
        return "it was never compared with the shipped model"
    return "it is clearly worse than the shipped model on its own validation split" if is_worse else None


def choose(named: Candidate | None, latest: Candidate | None, survey: Json) -> Choice:
    if named:
        return Choice(named.record, named.part, f"named: {named.path}")
    if latest:
        return Choice(latest.record, latest.part, f"the latest converted: {latest.path}")
    kept = survey["running"] and survey["running"]["contents"]["model"]
    if kept and kept["part"] in survey["parts"]:
        return Choice(kept, None, "the one it has")
    shipped = candidate(SHIPPED_MODEL)
    if kept and kept["part"] != shipped.part.name:
        raise HazewatchError(f"its copy of the model {kept['id']} is damaged; name the file with MODEL=")
    return Choice(shipped.record, shipped.part, "the shipped one")


def _known_answer(path: Path) -> list[tuple[str, bytes]]:
    """It travels with the model, so that a host which lacks the model can still have it checked."""
    import cv2
    import numpy as np

    from hazewatch.images import decode, read_image, resize
    from hazewatch.model import Model
    from hazewatch.starter import add_haze, starter_photos

    photo = resize(read_image(starter_photos()[0]), *KNOWN_FRAME_SIZE)
    picture = cv2.cvtColor(add_haze(photo, KNOWN_FRAME_HAZE, np.random.default_rng(0)), cv2.COLOR_RGB2BGR)
    frame = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
    with hushed():  # the runtime announces itself
        model = Model(path)
    logits = model.logits(decode(frame, model.decode_side))
    return [("frame.jpg", frame), ("answer.json", json.dumps(logits).encode())]
