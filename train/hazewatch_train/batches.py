"""Feeding a split to Keras."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from hazewatch.parallel import map_in_order
from hazewatch_train.augment import augment
from hazewatch_train.dataset.loading import Split
from hazewatch_train.recipe import Recipe

Batch = tuple[NDArray[Any], NDArray[np.float32], NDArray[np.float32]]  # inputs, targets, weights
PREDICT_BATCH = 32


class Batches(keras.utils.PyDataset):
    """A split in order and unchanged. Each class weighs the same, so plain means come out balanced."""

    def __init__(self, split: Split, batch_size: int) -> None:
        super().__init__()
        self.split, self.batch_size = split, batch_size
        sizes = np.bincount(split.classes)
        self.weights = (len(split.classes) / len(sizes) / sizes).astype(np.float32)
        self.targets = np.eye(len(sizes), dtype=np.float32)[:, 1 if len(sizes) == 2 else 0 :]

    def __len__(self) -> int:
        return math.ceil(len(self.split.rows) / self.batch_size)

    def __getitem__(self, number: int) -> Batch:
        return self.take(np.arange(len(self.split.rows))[number * self.batch_size :][: self.batch_size])

    def take(self, indices: NDArray[np.intp]) -> Batch:
        classes = self.split.classes[indices]
        inputs = np.stack(list(self.split.store.each(self.split.rows[indices])))
        return inputs, self.targets[classes], self.weights[classes]


def training_batches(split: Split, recipe: Recipe, first_step: int = 0) -> Iterator[Batch]:
    """Endless, shuffled and augmented. A step's batch depends on the seed alone, so runs resume exactly."""
    plain = Batches(split, recipe.batch_size)
    passes, offset = divmod(first_step * recipe.batch_size, len(split.rows))
    shuffled = itertools.chain.from_iterable(
        np.random.default_rng([recipe.seed, 0, number]).permutation(len(split.rows))
        for number in itertools.count(passes)
    )

    def prepare(job: tuple[int, list[int]]) -> Batch:
        inputs, targets, weights = plain.take(np.array(job[1]))
        rng = np.random.default_rng([recipe.seed, 1, job[0]])
        for index in range(len(inputs) if inputs.dtype == np.uint8 else 0):  # not cached features
            inputs[index] = augment(inputs[index], recipe, rng)
        return inputs, targets, weights

    groups = _in_groups(itertools.islice(shuffled, offset, None), recipe.batch_size)
    return map_in_order(prepare, enumerate(groups, first_step))


def predict(model: keras.Model, inputs: Iterable[NDArray[Any]]) -> Iterator[NDArray[np.float32]]:
    """The model's output for each input, holding one batch at a time."""
    for group in _in_groups(iter(inputs), PREDICT_BATCH):
        # A short last batch is padded, since a new shape would be compiled anew.
        padded = np.stack(group + group[:1] * (PREDICT_BATCH - len(group)), dtype=np.float32)
        yield from np.asarray(model.predict_on_batch(padded), np.float32)[: len(group)]


def _in_groups(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(items, size)), [])
