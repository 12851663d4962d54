"""How long and how fast each network learns."""

from typing import Any, NamedTuple

import keras
import numpy as np

from hazewatch.model_file import HAZE_LABELS
from hazewatch_train.networks import build_network
from hazewatch_train.precision import as_float32
from hazewatch_train.recipe import Recipe
from lessons import StudentLesson, TeacherLesson
from teacher import Teacher


class Schedule(NamedTuple):
    steps: int
    batch: int
    learning_rate: float
    warm_up_steps: int


TEACHER = Schedule(steps=1000, batch=64, learning_rate=1e-5, warm_up_steps=50)
STUDENT = Schedule(steps=8000, batch=128, learning_rate=2e-3, warm_up_steps=300)
SEED = 1


def train_teacher(photos: Any, hazy: Any, schedule: Schedule = TEACHER) -> keras.Model:
    keras.utils.set_random_seed(SEED)
    keras.config.set_dtype_policy("mixed_bfloat16")
    teacher = Teacher()
    _fit(TeacherLesson(teacher, photos, hazy, SEED), hazy, schedule)
    return teacher


def train_student(
    teacher: keras.Model, recipe: Recipe, photos: Any, hazy: Any, schedule: Schedule = STUDENT
) -> keras.Model:
    """`hazy` only sets how often each photo is drawn; the teacher gives the targets."""
    student = build_network(recipe, HAZE_LABELS)
    for layer in student.layers:
        layer.trainable = True  # a run this long can afford its own batch statistics
    _fit(StudentLesson(teacher, student, photos, SEED + 1), hazy, schedule)
    return as_float32(student)


def _fit(lesson: keras.Model, hazy: Any, schedule: Schedule) -> None:
    warm_up = schedule.warm_up_steps
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, schedule.steps - warm_up, warmup_target=schedule.learning_rate, warmup_steps=warm_up
    )
    lesson.compile(keras.optimizers.AdamW(rate, weight_decay=0.05, global_clipnorm=1.0), jit_compile=True)
    evenly = np.where(hazy, 0.5 / np.sum(hazy), 0.5 / np.sum(~hazy))
    numbers = np.random.default_rng(SEED).choice(len(hazy), schedule.steps * schedule.batch, p=evenly)
    lesson.fit(numbers.astype(np.int32), batch_size=schedule.batch, shuffle=False)
