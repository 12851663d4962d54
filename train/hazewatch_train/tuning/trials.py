"""Training the trials that an oracle hands out, with the one trainer."""

import dataclasses
import fcntl
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import keras
from keras_tuner.engine.trial import TrialStatus

from hazewatch.errors import HazewatchError
from hazewatch.hush import hushed
from hazewatch_train.checkpoints import Checkpoints, best_epoch
from hazewatch_train.dataset.loading import Dataset, load_dataset
from hazewatch_train.messages import say
from hazewatch_train.recipe import Recipe
from hazewatch_train.runs import Run
from hazewatch_train.trainer import Trainer
from hazewatch_train.tuning.oracle import ACCURACY, EPOCHS, LOSS, SCORE, SEARCH, SECONDS_LEFT
from hazewatch_train.tuning.space import Space, digest

TIE_BREAK = 1e-5  # of the loss; far less than one photo of accuracy
DIVERGED = {ACCURACY: 0.0, LOSS: 100.0}
IDLE_SECONDS = 1


class OutOfTimeError(Exception):
    pass


class Deadline(keras.callbacks.Callback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.end = time.monotonic() + seconds

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if time.monotonic() >= self.end:
            raise OutOfTimeError


class Worker:
    """Each candidate has a folder, so a promoted or interrupted one goes on from its last epoch."""

    def __init__(self, space: Space, search: str, photos: Path, dataset: Dataset, folder: Path) -> None:
        self.space, self.search, self.photos = space, search, photos
        self.folder = folder / f"candidates-{search}"
        self._datasets = {space.base.size: dataset}

    def work(self, oracle: Any, name: str) -> None:
        """Until the search is over or out of time. `oracle` is the oracle itself, or a client of it."""
        while (trial := oracle.create_trial(name)).status != TrialStatus.STOPPED:
            if trial.status == TrialStatus.IDLE:
                time.sleep(IDLE_SECONDS)
                continue
            trial.status = TrialStatus.INVALID
            try:
                with suppress(OutOfTimeError):
                    oracle.update_trial(
                        trial.trial_id, self._run(trial.trial_id, trial.hyperparameters.values)
                    )
                    trial.status = TrialStatus.COMPLETED
            finally:
                oracle.end_trial(trial)
        if trial.hyperparameters.values[SECONDS_LEFT] > 0:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, number: str, values: dict[str, Any]) -> dict[str, float]:
        if values.get(SEARCH) != self.search:
            raise HazewatchError(
                "the chief has other photos or settings; give the same --data, --recipe, --epochs and --set"
            )
        deadline, epochs = Deadline(values[SECONDS_LEFT]), values[EPOCHS]
        say(f"Trial {number}, to epoch {epochs}: {self.space.describe(values)}")
        run = Run(self.folder / digest(self.space.candidate(values)))
        run.folder.mkdir(parents=True, exist_ok=True)
        with (run.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # workers may share the folder
            reached = max((epoch["epoch"] for epoch in run.history()), default=0)
            sound = reached >= epochs or self._train(run, self.space.recipe(values), epochs, deadline)
            best = best_epoch([e for e in run.history() if e["epoch"] <= epochs]) if sound else DIVERGED
            if sound and epochs == self.space.base.epochs:
                shutil.rmtree(run.checkpoints, ignore_errors=True)
        score = best[ACCURACY] - TIE_BREAK * min(best[LOSS], DIVERGED[LOSS])
        return {SCORE: score, ACCURACY: best[ACCURACY], LOSS: best[LOSS]}

    def _train(self, run: Run, recipe: Recipe, epochs: int, deadline: Deadline) -> bool:
        """False if it diverged."""
        keras.backend.clear_session()
        trainer = Trainer(recipe, self._dataset(recipe))
        checkpoints = Checkpoints(run, trainer.fitted)
        if checkpoints.history:
            checkpoints.restore(checkpoints.history[-1])
        try:
            if trainer.starts_trained and not checkpoints.history:
                checkpoints.record(0, trainer.validate())
            done = int(checkpoints.history[-1]["epoch"]) if checkpoints.history else 0
            trainer.fit([checkpoints, deadline], done, epochs)
        except HazewatchError:
            say("It diverged.")
            return False
        return True

    def _dataset(self, recipe: Recipe) -> Dataset:
        """Without its test split."""
        if recipe.size not in self._datasets:
            say(f"Reading the photos at {recipe.size}x{recipe.size}")
            with hushed():  # the counts have been shown
                self._datasets[recipe.size] = load_dataset(self.photos, recipe.size, recipe.seed, self.folder)
        dataset = self._datasets[recipe.size]
        return dataclasses.replace(dataset, test=dataset.test.sample(0))
