"""What hazewatch says about one frame."""

import math
from typing import Literal, NamedTuple

Status = Literal["ok", "dark", "blocked", "frozen", "corrupt", "camera_error", "model_error", "busy"]
HAZY_FROM = 50.0
BRIGHT_NIGHT = "night by the sun, but the picture is bright: check position and clock"


class Verdict(NamedTuple):
    status: Status
    label: str = ""
    confidence: float | None = None
    haze_index: float | None = None
    basis: str = ""
    detail: str = ""


def is_provisional(basis: str, haze_index: float | str | None) -> bool:
    """A model for another task has no index, and never gets a reference to wait for."""
    return basis != "site" and haze_index not in (None, "")


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def haze_verdict(log_odds: float, basis: str, detail: str = "") -> Verdict:
    """Turn the evidence for haze into a verdict whose label and index cannot disagree."""
    # Half the log-odds, so that the index keeps rising where the probability has long been near 1.
    index = round(100 * sigmoid(log_odds / 2), 2)
    label = "hazy" if index >= HAZY_FROM else "clean"
    return Verdict("ok", label, round(sigmoid(abs(log_odds)), 3), index, basis, detail)
