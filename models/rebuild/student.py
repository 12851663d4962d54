"""Training the shipped network to tell haze, and to see in each part of a picture what the teacher sees.

The second task passes on far more than one label a photo, and keeps a small data set from being memorised.
"""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
from keras import layers
from scipy.optimize import brentq
from scipy.special import expit

from hazewatch.images import Pixels, resize
from hazewatch.model_file import HAZE_LABELS
from hazewatch.starter import add_haze
from hazewatch_train.batches import predict
from hazewatch_train.networks import FEATURES, LOGITS, build_network
from hazewatch_train.recipe import Recipe
from targets import Targets
from variations import cheapen, reframe

STEPS, WARM_UP_STEPS, BATCH = 10_000, 200, 32
LEARNING_RATE, WEIGHT_DECAY = 1e-3, 0.05
FEATURE_WEIGHT = 1.0
CHEAP_SHARE, SIMULATED_HAZE_SHARE = 0.55, 0.04
KEPT_LAYERS = ("stem_", "blocks_0_")  # they only find edges and colours, and are the slowest to train
SEED = 1


def train_student(recipe: Recipe, photos: list[Pixels], targets: Targets, maps: Any) -> keras.Model:
    keras.utils.set_random_seed(SEED)
    student = build_network(recipe, HAZE_LABELS)
    for layer in student.layers:
        layer.trainable = not layer.name.startswith(KEPT_LAYERS)
    head = student.get_layer(LOGITS)
    head.kernel.assign(np.zeros(head.kernel.shape))  # a random one would start out sure, and wrong
    own_map = student.get_layer(FEATURES).input
    as_teacher = layers.Dense(maps.shape[-1])(layers.Dense(512, activation="relu")(own_map))
    lesson = keras.Model(student.input, [student.output, as_teacher])
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, STEPS - WARM_UP_STEPS, warmup_target=LEARNING_RATE, warmup_steps=WARM_UP_STEPS
    )
    lesson.compile(
        keras.optimizers.AdamW(rate, weight_decay=WEIGHT_DECAY, global_clipnorm=1.0),
        [keras.losses.BinaryCrossentropy(from_logits=True), keras.losses.CosineSimilarity()],
        loss_weights=[1.0, FEATURE_WEIGHT],
    )
    batches = _batches(photos, targets, maps, recipe.size, own_map.shape[1])
    lesson.fit(batches, epochs=STEPS // 500, steps_per_epoch=500, shuffle=False, verbose=2)
    student.trainable = True
    return student


def centre_threshold(student: keras.Model, photos: list[Pixels], hazy: Any) -> None:
    """Move the bias until both classes of these held-out photos get the same mean doubt.

    The clear unlabelled photos and the dulled variations leave the network slow to say hazy.
    """
    side = student.input_shape[1]
    logits = np.array(list(predict(student, (resize(photo, side, side) for photo in photos))))[:, 0]
    shift = brentq(lambda by: expit(logits[~hazy] + by).mean() - expit(-logits[hazy] - by).mean(), -10, 10)
    student.get_layer(LOGITS).bias.assign_add([shift])


def _batches(photos: list[Pixels], targets: Targets, maps: Any, side: int, cells: int) -> Iterator[Any]:
    rng = np.random.default_rng(SEED)
    usual = maps.mean((0, 1, 2), dtype=np.float64).astype(np.float32)

    def example(number: int) -> tuple[Pixels, Any, Any]:
        picture, features = reframe(photos[number], maps[number], side, cells, rng)
        target = targets.haze[number]
        if rng.random() < SIMULATED_HAZE_SHARE:  # only too thick to be mistaken, since it sets the label
            picture, target = add_haze(picture, rng.uniform(0.6, 1), rng), 1
        picture = cheapen(picture, rng) if rng.random() < CHEAP_SHARE else picture
        return picture, np.float32([target]), features - usual

    while True:
        examples = map(example, rng.choice(len(photos), BATCH, p=targets.weights))
        pictures, *wanted = map(np.stack, zip(*examples, strict=True))
        yield pictures, tuple(wanted)
