"""Whether a recipe's network can be built, and whether its int8 file would be small and fast enough."""

import math
import time
from typing import NamedTuple

import numpy as np

from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch.runtime import open_interpreter
from hazewatch_convert.checked import TIMED_RUNS
from hazewatch_train.messages import say
from hazewatch_train.networks import build_network
from hazewatch_train.recipe import Recipe
from hazewatch_train.unallocated import unallocated

SHAPING_FIELDS = ("size", "blocks", "filters", "dense")  # of those that a search varies
DESCRIPTION_BYTES = 1000  # that `convert` appends
MOST_MISSES = 30  # conversions in a row; after that, limits this tight are taken to admit no more


class Cost(NamedTuple):
    kilobytes: float
    milliseconds: float


class Limits:
    def __init__(self, labels: tuple[str, ...], kilobytes: float | None, milliseconds: float | None) -> None:
        self.labels, self.most = labels, Cost(kilobytes or math.inf, milliseconds or math.inf)
        self.last_refusal = ""
        self._verdicts: dict[tuple[object, ...], bool] = {}
        self._misses = 0

    def allow(self, recipe: Recipe) -> bool:
        shape = tuple(getattr(recipe, field) for field in SHAPING_FIELDS)
        if shape not in self._verdicts:
            try:
                self._check(recipe)
                self._verdicts[shape] = True
            except HazewatchError as error:
                self._verdicts[shape], self.last_refusal = False, str(error)
        return self._verdicts[shape]

    def _check(self, recipe: Recipe) -> None:
        # Neither the weights nor a data set's mean change the cost.
        scaling = "imagenet" if recipe.normalization == "dataset" else recipe.normalization
        recipe = recipe.changed({"weights": "random", "normalization": scaling})
        with unallocated():
            weights = build_network(recipe, self.labels).weights
        kernels = sum(math.prod(weight.shape) for weight in weights if len(weight.shape) > 1) / 1000
        if kernels > self.most.kilobytes:
            raise HazewatchError(f"its weights alone take {kernels:,.0f} KB; raise --max-kb")
        if self.most == Cost(math.inf, math.inf):
            return
        if self._misses >= MOST_MISSES:
            raise HazewatchError(self.last_refusal)
        cost = measure(recipe, self.labels)
        fits = cost.kilobytes <= self.most.kilobytes and cost.milliseconds <= self.most.milliseconds
        self._misses = 0 if fits else self._misses + 1
        takes = f"takes {cost.kilobytes:,.0f} KB and {cost.milliseconds:.2f} ms"
        say(f"A candidate {takes}{'' if fits else ', which is over the limit'}")
        if not fits:
            raise HazewatchError(f"it {takes}; raise the limits")


def measure(recipe: Recipe, labels: tuple[str, ...]) -> Cost:
    """Of the untrained network in int8, on one thread of this machine."""
    from hazewatch_convert.quantize import to_flatbuffer

    model, rng = build_network(recipe, labels), np.random.default_rng(0)
    for weight in model.weights:
        if len(weight.shape) == 1:  # the converter would leave out biases of 0, and share equal ones
            weight.assign(weight + rng.uniform(0.01, 0.1, weight.shape))
    flatbuffer = to_flatbuffer(model, [rng.integers(0, 256, (recipe.size, recipe.size, 3), np.uint8)])
    with hushed():  # the runtime announces its delegate
        interpreter = open_interpreter(flatbuffer)
    seconds = []
    for _ in range(TIMED_RUNS):
        started = time.thread_time()  # trials may be keeping the machine busy
        interpreter.invoke()
        seconds.append(time.thread_time() - started)
    return Cost((len(flatbuffer) + DESCRIPTION_BYTES) / 1000, 1000 * float(np.median(seconds)))
