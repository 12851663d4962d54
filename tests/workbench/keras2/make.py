"""Writes the tiny untrained models beside this file, and what Keras 2 itself says they give.

Run it in an environment of its own, with tensorflow-cpu==2.15.1.
"""

from pathlib import Path

import numpy as np
from tensorflow import keras, nn
from tensorflow.keras import applications, layers

HERE = Path(__file__).parent
SHAPE = (12, 12, 3)
keras.utils.set_random_seed(0)
rng = np.random.default_rng(0)
images = rng.integers(0, 256, (4, *SHAPE), np.uint8)
expected = {"images": images}


def save(name, model, feed=lambda x: x):
    for weight in model.weights:
        if "kernel" not in weight.name and "count" not in weight.name:  # so that no two can be swapped
            weight.assign_add(rng.uniform(0, 0.2, weight.shape).astype(np.float32))
    model.save(HERE / name)
    saved = keras.models.load_model(HERE / name)
    expected[name] = saved(feed(images.astype(np.float32)), training=False).numpy()


def body(shape):
    image = keras.Input(shape)
    x = layers.BatchNormalization()(layers.Conv2D(2, 3, name="conv1/conv")(image))
    y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(x))
    return keras.Model(image, layers.Add()([x, y]))


def augmentation():
    return keras.Sequential([layers.RandomFlip("horizontal", input_shape=SHAPE), layers.RandomRotation(0.1)])


def faint_softmax(units):
    return layers.Dense(units, "softmax", kernel_initializer=keras.initializers.RandomNormal(0, 0.003))


sigmoid = keras.Sequential(
    [
        layers.Conv2D(2, 3, activation="relu", input_shape=SHAPE, kernel_regularizer="l2"),
        layers.MaxPooling2D(2, 2),
        layers.SeparableConv2D(2, 3),
        layers.LeakyReLU(0.2),
        layers.SpatialDropout2D(0.1),
        layers.Flatten(),
        layers.Dropout(0.5),
        layers.Dense(1),
        layers.Activation("sigmoid"),
    ]
)
save("sigmoid.h5", sigmoid, lambda x: x / 255)
save("sigmoid.keras", sigmoid, lambda x: x / 255)

frozen = body(SHAPE)
frozen.trainable = False
model = keras.Sequential([frozen, layers.GlobalAveragePooling2D(), faint_softmax(2)])
save("frozen-base.h5", model, applications.vgg16.preprocess_input)

for name, application in (("mobilenet", applications.mobilenet_v2), ("vgg", applications.vgg16)):
    base, image = body((None, None, 3)), keras.Input(SHAPE)
    base.layers[1].trainable = False
    x = base(application.preprocess_input(augmentation()(image)), training=False)
    save(f"fine-tuned-{name}.h5", keras.Model(image, faint_softmax(3)(layers.GlobalAveragePooling2D()(x))))

base = body((None, None, 3))
model = keras.Model(base.input, layers.Softmax()(layers.Dense(3)(layers.GlobalMaxPooling2D()(base.output))))
save("any-size.h5", model, lambda x: x[..., ::-1] / 127.5 - 1)

grey = [layers.Conv2D(2, 3, activation=nn.relu, input_shape=(12, 12, 1)), layers.Flatten()]
model = keras.Sequential([*grey, layers.Dense(3, activation=nn.softmax)])
save("grey.h5", model, lambda x: (x @ np.float32([0.299, 0.587, 0.114]))[..., None] / 255)

model = keras.Sequential([layers.Normalization(), layers.Conv2D(2, 3), layers.Flatten(), layers.Dense(3)])
model.build((None, *SHAPE))
model.layers[0].adapt(images)
save("logits.h5", model)

np.savez_compressed(HERE / "expected.npz", **expected)
