"""How good a model's verdicts are, how sure those figures are, and whether its confidence can be believed."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hazewatch_train.evaluation.scoring import Scored
from hazewatch_train.scores import Z_95, Classes, balanced_accuracy, summarize

CONFIDENCE_BINS = 10
LEAST_PROBABILITY = 1e-7  # as in Keras's losses


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """Of 95%. Unlike the usual error bar or a bootstrap, it does not vanish when all are right."""
    centre = (right + Z_95**2 / 2) / (count + Z_95**2)
    margin = Z_95 * math.sqrt(right * (count - right) / count + Z_95**2 / 4) / (count + Z_95**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def balanced_interval(truth: Classes, predicted: Classes) -> tuple[float, float]:
    """The classes' Wilson intervals, combined by Newcombe's square-and-add method."""
    hits = [predicted[truth == number] == number for number in np.unique(truth)]
    reaches = np.array([np.subtract(wilson_interval(int(hit.sum()), len(hit)), hit.mean()) for hit in hits])
    below, above = np.linalg.norm(reaches, axis=0) / len(hits)
    accuracy = balanced_accuracy(truth, predicted)
    return float(accuracy - below), float(accuracy + above)


def chance_level(truth: Classes) -> float:
    return 1 / max(2, len(np.unique(truth)))


def chance_advice(name: str, how: str) -> str:
    return f"{name} is {how} than chance on these photos; check the order of --labels, --scaling and --bgr"


def figures_of(truth: Classes, scored: Scored, labels: tuple[str, ...]) -> dict[str, Any]:
    """Laid out in docs/evaluating.md."""
    summary = summarize(truth, scored.predicted, len(labels))
    matrix = np.array(summary["confusion"])
    classes = {}
    for number, label in enumerate(labels):
        right, photos, called = (
            int(n) for n in (matrix[number, number], matrix[number].sum(), matrix[:, number].sum())
        )
        classes[label] = {
            "images": photos,
            "recall": right / photos if photos else None,
            "recall_interval": wilson_interval(right, photos) if photos else None,
            "precision": right / called if called else None,
            "f1": 2 * right / (photos + called) if photos else None,
        }
    bins = calibration_bins(scored.confidence, scored.predicted == truth)
    of_truth = scored.probabilities[np.arange(len(truth)), truth]
    return summary | {
        "interval": balanced_interval(truth, scored.predicted),
        "classes": classes,
        "calibration": bins,
        "calibration_error": sum(b["images"] * abs(b["confidence"] - b["accuracy"]) for b in bins)
        / len(truth),
        "log_loss": float(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean()),
    }


def calibration_bins(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> list[dict[str, float]]:
    places = np.minimum((confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    return [
        {
            "from": int(place) / CONFIDENCE_BINS,
            "images": int(np.sum(places == place)),
            "confidence": float(confidence[places == place].mean()),
            "accuracy": float(right[places == place].mean()),
        }
        for place in np.unique(places)
    ]
