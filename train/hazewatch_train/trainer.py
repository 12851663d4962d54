"""The one trainer: a recipe and a data set in, a compiled network that can be fitted out."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from hazewatch_train.augment import augments
from hazewatch_train.batches import Batches, predict, training_batches
from hazewatch_train.dataset.loading import Dataset, Split
from hazewatch_train.dataset.rows import Rows
from hazewatch_train.devices import find_devices
from hazewatch_train.messages import progress
from hazewatch_train.networks import FEATURES, LOGITS, build_network, keeps_shipped_head
from hazewatch_train.precision import as_float32
from hazewatch_train.recipe import Recipe

# Of the learning rate, for the shipped model: its frozen batch normalization does not damp large steps.
REFINING_SHARE = 0.05
WARM_UP_SHARE = 0.1
HEAD_START_PHOTOS = 1024
SHRINKAGE = 0.1  # of the features' covariance, which few photos measure badly


class Trainer:
    """`model` is the whole network. `fitted` is what Keras trains: the same, or the head of a frozen body."""

    def __init__(self, recipe: Recipe, dataset: Dataset) -> None:
        self.recipe, self.steps = recipe, recipe.steps(len(dataset.train.rows))
        self.train, self.validation = dataset.train, dataset.validation
        refining = keeps_shipped_head(recipe, dataset.labels)
        self.starts_trained = recipe.weights != "random" and not recipe.dense
        devices = find_devices()
        keras.utils.set_random_seed(recipe.seed)
        keras.config.set_dtype_policy(devices.policy(recipe.precision))
        try:
            with devices.scope():
                self.model = self.fitted = build_network(recipe, dataset.labels, self.train.images())
                features = self.model.get_layer(FEATURES).output
                self._body = keras.Model(self.model.input, features)
                caches = recipe.frozen and not augments(recipe)
                if caches:
                    self.fitted = keras.Model(features, self.model.output)
                self._compile(recipe.learning_rate * (REFINING_SHARE if refining else 1))
        finally:
            keras.config.set_dtype_policy("float32")
        if caches:
            self.train, self.validation = self._features(self.train), self._features(self.validation)
        if self.starts_trained and not refining:
            sample = self.train.sample(max(HEAD_START_PHOTOS, 8 * len(dataset.labels)))
            self._start_head(sample if caches else self._features(sample))

    def fit(
        self, callbacks: Sequence[Any] = (), initial_epoch: int = 0, epochs: int | None = None
    ) -> dict[str, list[float]]:
        """Train up to epoch `epochs`. Logs `loss` and `balanced_accuracy`, and each again with `val_`."""
        history = self.fitted.fit(
            training_batches(self.train, self.recipe, initial_epoch * self.steps),
            validation_data=Batches(self.validation, self.recipe.batch_size),
            steps_per_epoch=self.steps,
            initial_epoch=initial_epoch,
            epochs=epochs or self.recipe.epochs,
            callbacks=list(callbacks),
            shuffle=False,
            verbose=0,
        )
        return dict(history.history)

    def validate(self) -> dict[str, float]:
        batches = Batches(self.validation, self.recipe.batch_size)
        logs = self.fitted.evaluate(batches, return_dict=True, verbose=0)
        return {f"val_{name}": float(value) for name, value in logs.items()}

    def export(self) -> keras.Model:
        """The network as it stands, in float32 and with no optimizer."""
        return as_float32(self.model)

    def _compile(self, rate: float) -> None:
        recipe, total = self.recipe, self.steps * self.recipe.epochs
        warm_up = round(WARM_UP_SHARE * total)
        cosine = keras.optimizers.schedules.CosineDecay(
            rate / 100, total - warm_up, warmup_target=rate, warmup_steps=max(1, warm_up)
        )
        settings = {"learning_rate": cosine if recipe.schedule == "cosine" else rate}
        if recipe.weight_decay:
            settings["weight_decay"] = recipe.weight_decay
        if recipe.optimizer == "sgd":
            settings["momentum"] = 0.9
        binary = self.model.output_shape[-1] == 1
        loss = keras.losses.BinaryCrossentropy if binary else keras.losses.CategoricalCrossentropy
        self.fitted.compile(
            keras.optimizers.get({"class_name": recipe.optimizer, "config": settings}),
            loss(from_logits=True, label_smoothing=recipe.label_smoothing),
            weighted_metrics=[keras.metrics.MeanMetricWrapper(_is_right, name="balanced_accuracy")],
        )
        # Built now, so that a checkpoint's optimizer state has somewhere to go.
        self.fitted.optimizer.build(self.fitted.trainable_variables)

    def _features(self, split: Split) -> Split:
        store = Rows(self._body.output_shape[1:], np.float32, split.store.scratch)
        for row in progress(predict(self._body, split.images()), "Computing features", len(split.rows)):
            store.append(row)
        return split._replace(rows=np.arange(len(split.rows)), store=store)

    def _start_head(self, sample: Split) -> None:
        """Solve for the last layer by linear discriminant analysis.

        One forward pass then gives most of the accuracy, and no gradients of a random head disturb the body.
        """
        features = np.array(list(sample.images()), np.float64)
        means = np.array([features[sample.classes == n].mean(0) for n in np.unique(sample.classes)])
        centre = means.mean(0)
        _, spreads, axes = np.linalg.svd(features - means[sample.classes], full_matrices=False)
        variances = spreads**2 / len(features)
        floor = SHRINKAGE * features.var(0).mean() + 1e-9
        offsets = (means - centre).T
        # The inverse of the shrunk covariance, without forming a matrix as wide as the features.
        kernel = (offsets - axes.T @ ((variances / (variances + floor))[:, None] * (axes @ offsets))) / floor
        bias = -centre @ kernel - (offsets * kernel).sum(0) / 2
        if len(means) == 2:
            kernel, bias = np.diff(kernel), np.diff(bias)
        # Its logits are far too bold where the classes lie well apart.
        boldness = max(1.0, float((features @ kernel + bias).std()) / 3)
        self.model.get_layer(LOGITS).set_weights([kernel / boldness, bias / boldness])


def _is_right(targets: Any, logits: Any) -> Any:
    if logits.shape[-1] == 1:
        return ops.cast(ops.equal(logits[:, 0] >= 0, targets[:, 0] > 0.5), "float32")
    return ops.cast(ops.equal(ops.argmax(logits, -1), ops.argmax(targets, -1)), "float32")
