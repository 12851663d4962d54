"""Training and converting."""

import statistics
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from hazewatch_train.runs import Run
from inputs import FULL_HD, Inputs
from timing import HAZEWATCH, HERE, cost_of, show


def _photo_set(inputs: Inputs, count: int, size: tuple[int, int]) -> Path:
    """`count` training photos and a fifth as many in each other split, no two alike."""
    folder, rng = inputs.folder("photos"), np.random.default_rng(0)
    base = cv2.imread(str(inputs.frames(size)[0]))
    for split, photos in {"train": count, "validation": count // 5, "test": count // 5}.items():
        for number in range(photos):
            path = folder / split / ("clean", "hazy")[number % 2] / f"{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            patches = cv2.resize(rng.integers(0, 256, (9, 16, 3), np.uint8), size) // (1 + number % 2)
            cv2.imwrite(str(path), cv2.addWeighted(base, 0.5, patches, 0.5, 0))
    return folder


def feeding(inputs: Inputs) -> None:
    folder = _photo_set(inputs, 300, FULL_HD)

    def rate(side: str, epochs: int) -> float:
        command = [sys.executable, HERE / "feeding.py", side, folder, str(epochs)]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)

    for epochs in (1, 5):
        rounds = [[rate(side, epochs) for side in ("ours", "keras")] for _ in range(3)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        work = f"1080p photos into the trainer, augmented, epochs: {epochs}"
        show(work, f"{ours:.0f} a second", f"{theirs:.0f} a second", f"{ours / theirs:.1f}x as fast")


def converting(inputs: Inputs) -> None:
    for count in (300, 3000):
        data, run = _photo_set(inputs, count, (320, 180)), inputs.folder("run")
        show(
            f"`train`, 1 epoch of {count:,} photos",
            cost_of(HAZEWATCH, "train", "--data", data, "--epochs=1", "--out", run),
        )
        show("`convert` of that run", cost_of(HAZEWATCH, "convert", run, "--out", run / "model.tflite"))


def time_to_accuracy(inputs: Inputs) -> None:
    """Each run keeps its best epoch by validation; the test split only scores them."""
    work = "Training from ImageNet weights to the test accuracy of 50 epochs of `haze-cnn`"
    if not inputs.data:
        show(work, "needs DATA=folder")
        return

    def train(*options: str) -> tuple[float, float]:
        run = inputs.folder("run")
        cost = cost_of(HAZEWATCH, "train", "--data", inputs.data, *options, "--out", run)
        return Run(run).results()["test"]["balanced_accuracy"], cost.seconds

    goal, slow = train("--recipe=haze-cnn")
    for epochs in (1, 2, 4, 8):
        reached, seconds = train("--weights=imagenet", f"--epochs={epochs}")
        if reached >= goal:
            break
    ratio = f"{slow / seconds:.1f}x sooner" if reached >= goal else "not reached"
    show(work, f"{reached:.3f} in {seconds:.0f} s", f"{goal:.3f} in {slow:.0f} s", ratio)
