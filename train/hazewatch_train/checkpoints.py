"""Following a training: its progress, its history, and the checkpoints to resume and to keep."""

import math
import os
import time
from pathlib import Path

import keras
from tqdm import tqdm

from hazewatch.errors import HazewatchError
from hazewatch_train.messages import say
from hazewatch_train.runs import Epoch, Run


def best_epoch(history: list[Epoch]) -> Epoch:
    """By validation accuracy, and where that ties, as it does on small sets, by loss."""
    return max(history, key=lambda epoch: (round(epoch["val_balanced_accuracy"], 5), -epoch["val_loss"]))


class Checkpoints(keras.callbacks.Callback):
    """Keeps the last and the best epoch. An epoch enters the history only once its weights are on disk."""

    def __init__(self, run: Run, model: keras.Model) -> None:
        super().__init__()
        self.set_model(model)
        self.run, self.history = run, run.history()
        self._since = time.monotonic()

    def restore(self, epoch: Epoch) -> None:
        if not self._file(epoch).exists():
            raise HazewatchError(f"{self._file(epoch)} is missing; delete {self.run.folder} to train afresh")
        self.model.load_weights(self._file(epoch))

    def record(self, number: int, logs: dict[str, float]) -> None:
        if not all(map(math.isfinite, logs.values())):
            raise HazewatchError(
                f"training diverged in epoch {number}; lower it with --set learning_rate=..."
            )
        epoch = {"epoch": number, **logs}
        self.run.checkpoints.mkdir(exist_ok=True)
        self.model.save_weights(self._file(epoch))
        with self._file(epoch).open("rb") as file:
            os.fsync(file.fileno())
        started, self._since = self._since, time.monotonic()
        self.history.append(epoch | {"seconds": round(self._since - started, 2)})
        self.run.write_history(self.history)
        best = best_epoch(self.history)
        for stale in set(self.run.checkpoints.iterdir()) - {self._file(epoch), self._file(best)}:
            stale.unlink()
        title = f"Epoch {number}/{self.params['epochs']}" if number else "Start"
        trained = f"loss {logs['loss']:.3f}, accuracy {logs['balanced_accuracy']:.3f}; " if number else ""
        say(
            f"{title}: {trained}validation loss {logs['val_loss']:.3f}, "
            f"accuracy {logs['val_balanced_accuracy']:.3f} ({self._since - started:.0f} s)"
            + (", best so far" if best["epoch"] == number else "")
        )

    def on_epoch_begin(self, epoch: int, logs: dict[str, float] | None = None) -> None:
        title = f"Epoch {epoch + 1}/{self.params['epochs']}"
        self._bar = tqdm(desc=title, total=self.params["steps"], leave=False, disable=None, unit=" steps")

    def on_train_batch_end(self, batch: int, logs: dict[str, float] | None = None) -> None:
        self._bar.update()

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self._bar.close()
        self.record(epoch + 1, {name: float(value) for name, value in logs.items()})

    def _file(self, epoch: Epoch) -> Path:
        return self.run.checkpoints / f"{epoch['epoch']:.0f}.weights.h5"
