"""How hazy each photo is: its label, tempered by a linear classifier on the teacher's features."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

PENALTY = 0.03
FOLDS = 5
LABEL_SHARE = 0.6  # the rest is the teacher's, which softens wrong labels and borderline photos


def haze_targets(summaries: Any, hazy: Any) -> Any:
    """The probability of haze. `hazy` labels the first photos; the teacher alone labels the rest."""
    features = (summaries - summaries.mean(0)) / summaries.std(0)
    labelled, folds = features[: len(hazy)], np.arange(len(hazy)) % FOLDS
    targets = classify(labelled, hazy, features)
    for fold in range(FOLDS):  # a classifier that has seen a label would only repeat it
        out = np.flatnonzero(folds == fold)
        opinion = classify(labelled[folds != fold], hazy[folds != fold], labelled[out])
        targets[out] = LABEL_SHARE * hazy[out] + (1 - LABEL_SHARE) * opinion
    return targets


def classify(features: Any, hazy: Any, others: Any) -> Any:
    """Logistic regression in which both classes weigh the same."""
    features, others = (np.c_[rows, np.ones(len(rows))] for rows in (features, others))
    weights = np.where(hazy, 0.5 / hazy.sum(), 0.5 / (~hazy).sum())

    def loss(slopes: Any) -> tuple[float, Any]:
        logits = features @ slopes
        misfit = weights @ (np.logaddexp(0, logits) - hazy * logits)
        gradient = (weights * (expit(logits) - hazy)) @ features
        return misfit + PENALTY * slopes @ slopes / 2, gradient + PENALTY * slopes

    return expit(others @ minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x)
