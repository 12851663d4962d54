"""Pull augmented batches from a folder, as a training would. Usage: feeding.py ours|keras FOLDER EPOCHS

Prints images a second, from the first look at the folder to the last batch.
"""

import itertools
import sys
import time
from pathlib import Path

import keras
import tensorflow as tf
from keras import layers

from hazewatch_train.batches import training_batches
from hazewatch_train.dataset.loading import load_dataset
from hazewatch_train.recipe import load_recipe

side, folder, epochs = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
recipe = load_recipe("augmented-cnn", [])
started = time.perf_counter()
if side == "ours":
    split = load_dataset(folder, recipe.size, recipe.seed, folder).train
    batches = itertools.islice(training_batches(split, recipe), epochs * len(split.rows) // recipe.batch_size)
else:
    vary = keras.Sequential(
        [
            layers.RandomFlip("horizontal"),
            layers.RandomRotation(recipe.rotation / 360, fill_mode="nearest"),
            layers.RandomTranslation(recipe.shift, recipe.shift, fill_mode="nearest"),
            layers.RandomZoom(recipe.zoom, fill_mode="nearest"),
        ]
    )
    photos = keras.utils.image_dataset_from_directory(
        folder / "train", image_size=(recipe.size,) * 2, batch_size=recipe.batch_size, verbose=False
    )
    varied = photos.map(lambda x, y: (vary(x, training=True), y), tf.data.AUTOTUNE)
    batches = varied.repeat(epochs).prefetch(tf.data.AUTOTUNE)
print(sum(len(batch[0]) for batch in batches) / (time.perf_counter() - started))
