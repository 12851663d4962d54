"""How hazy each photo is: its label, tempered by a linear classifier on the teacher's features."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

PENALTY = 0.03
FOLDS = 5
LABEL_SHARE = 0.6  # the rest is the teacher's, which softens wrong labels and borderline photos
# The unlabelled photos are nearly all clear, yet the teacher takes a third of them for haze: glare, sunsets
# and wide skies. So they count as clean. Those of which it is surest hold the real fog, and are left out.
MAY_BE_FOG_FROM, UNLABELLED_OPINION_SHARE, UNLABELLED_WEIGHT = 0.97, 0.2, 0.5


class Targets(NamedTuple):
    haze: Any  # a probability
    weights: Any  # how often a photo is drawn


def haze_targets(summaries: Any, hazy: Any) -> Targets:
    """`hazy` labels the first photos; the rest are unlabelled."""
    features = (summaries - summaries.mean(0)) / summaries.std(0)
    labelled, folds = features[: len(hazy)], np.arange(len(hazy)) % FOLDS
    opinions = classify(labelled, hazy, features)
    targets, weights = UNLABELLED_OPINION_SHARE * opinions, UNLABELLED_WEIGHT * (opinions < MAY_BE_FOG_FROM)
    weights[: len(hazy)] = 1
    for fold in range(FOLDS):  # a classifier that has seen a label would only repeat it
        out = np.flatnonzero(folds == fold)
        opinion = classify(labelled[folds != fold], hazy[folds != fold], labelled[out])
        targets[out] = LABEL_SHARE * hazy[out] + (1 - LABEL_SHARE) * opinion
    for side in (targets >= 0.5, targets < 0.5):
        weights[side] /= 2 * weights[side].sum()
    return Targets(targets, weights)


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
