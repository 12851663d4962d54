"""The two stages of training: the teacher learns from the labels, then the student from the teacher."""

from typing import Any

import keras
from keras import layers, ops

import teacher as teacher_network
from hazewatch_train.networks import FEATURES
from variations import Variations

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
LABEL_DOUBT = 0.01  # a few labels are wrong
TEMPERATURE = 2.0  # softens the teacher, so that the student also learns how hazy a picture is
FEATURE_WEIGHT = 2.0


class Lesson(keras.Model):
    """Takes the numbers of photos, which all stay on the GPU, and gives the loss for each."""

    def __init__(self, teacher: keras.Model, photos: Any, seed: int) -> None:
        super().__init__(dtype="float32")
        self.teacher = teacher
        self.vary = Variations(seed)
        self.photos = self.add_weight(photos.shape, "zeros", dtype="uint8", trainable=False)
        self.photos.assign(photos)

    def framed(self, numbers: Any) -> Any:
        return self.vary.reframe(ops.cast(ops.take(self.photos, numbers, axis=0), "float32") / 255)

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        return ops.mean(y_pred)


class TeacherLesson(Lesson):
    def __init__(self, teacher: keras.Model, photos: Any, labels: Any, seed: int) -> None:
        super().__init__(teacher, photos, seed)
        self.labels = ops.convert_to_tensor(labels, "float32")
        self.built = True

    def call(self, numbers: Any) -> Any:
        pictures = self.framed(numbers)
        # Only haze too thick to be mistaken is simulated here, because it sets the label.
        hazed = self.vary.chance(pictures, 0.08)
        pictures = self.vary.add_haze(pictures, hazed * self.vary.between(pictures, 1.2, 2.8))
        labels = ops.maximum(ops.take(self.labels, numbers)[:, None], hazed[:, 0, 0])
        logit, _ = ask(self.teacher, self.vary.cheapen(pictures))
        return ops.binary_crossentropy(
            ops.clip(labels, LABEL_DOUBT, 1 - LABEL_DOUBT), logit, from_logits=True
        )


class StudentLesson(Lesson):
    """Both networks see the same picture, so the teacher can label any variation of it."""

    def __init__(self, teacher: keras.Model, student: keras.Model, photos: Any, seed: int) -> None:
        super().__init__(teacher, photos, seed)
        teacher.trainable = False
        features = student.get_layer(FEATURES).input
        as_teacher = layers.Dense(teacher_network.WIDTH)(layers.Dense(1024, activation="relu")(features))
        self.student = keras.Model(student.input, [student.output, as_teacher])
        self.built = True

    def call(self, numbers: Any) -> Any:
        pictures = self.framed(numbers)
        blend = self.vary.chance(pictures, 0.2) * self.vary.between(pictures, 0, 0.5)
        pictures = pictures + blend * (ops.roll(pictures, 1, axis=0) - pictures)
        density = self.vary.chance(pictures, 0.15) * self.vary.between(pictures, 0, 1.5)
        pictures = self.vary.cheapen(self.vary.add_haze(pictures, density))
        wanted_logit, wanted_features = (ops.stop_gradient(part) for part in ask(self.teacher, pictures))
        logit, features = self.student(ops.average_pool(pictures, 2, 2) * 255, training=True)
        wanted = ops.sigmoid(wanted_logit / TEMPERATURE)
        verdict_loss = ops.binary_crossentropy(wanted, logit / TEMPERATURE, from_logits=True)[:, 0]
        # Matching what the teacher sees in each part of the picture passes on far more than one logit.
        features = ops.cast(features, "float32")
        unlikeness = 1 + keras.losses.cosine_similarity(ops.average_pool(wanted_features, 3, 3), features)
        return TEMPERATURE**2 * verdict_loss + FEATURE_WEIGHT * ops.mean(unlikeness, (1, 2))


def ask(teacher: keras.Model, pictures: Any) -> Any:
    pictures = ops.image.resize(pictures, (teacher_network.SIDE,) * 2, antialias=True)
    mean, deviation = (ops.convert_to_tensor(values) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    return teacher((pictures - mean) / deviation)
