"""KerasTuner's Hyperband oracle, with a deadline, a veto on candidates, and one file that survives a kill."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras_tuner
from keras_tuner.engine.trial import Trial, TrialStatus

from hazewatch.errors import HazewatchError
from hazewatch_train.messages import say
from hazewatch_train.recipe import Recipe
from hazewatch_train.runs import read_json, write_json
from hazewatch_train.tuning.space import Candidate, Space

SCORE, ACCURACY, LOSS = "score", "val_balanced_accuracy", "val_loss"
EPOCHS = "tuner/epochs"
# The oracle adds these to every answer: what is being searched, and how long a worker may go on.
SEARCH, SECONDS_LEFT = "hazewatch/search", "hazewatch/seconds_left"


class Oracle(keras_tuner.oracles.HyperbandOracle):
    def __init__(
        self,
        space: Space,
        settings: dict[str, Any],
        file: Path,
        allows: Callable[[Recipe], bool],
        deadline: float,
    ) -> None:
        hyperparameters = keras_tuner.HyperParameters()
        for field, choices in space.choices.items():
            hyperparameters.Choice(field, list(choices))
        objective = keras_tuner.Objective(SCORE, "max")
        super().__init__(objective, space.base.epochs, hyperparameters=hyperparameters, seed=1)
        self.space, self.settings, self.file, self.allows, self.deadline = (
            space,
            settings,
            file,
            allows,
            deadline,
        )
        self.verbose = 0
        self._candidates, self._drawn = space.candidates(), 0
        if file.exists():
            self.reload()

    def create_trial(self, tuner_id: str) -> Trial:
        if time.monotonic() < self.deadline:
            trial = super().create_trial(tuner_id)
        else:
            self.tuner_ids.discard(tuner_id)
            trial = Trial(self.get_space(), status=TrialStatus.STOPPED)
        answer = Trial(trial.hyperparameters.copy(), trial.trial_id, trial.status)
        answer.hyperparameters.values |= {
            SEARCH: self.settings["search"],
            SECONDS_LEFT: self.deadline - time.monotonic(),
        }
        return answer

    def end_trial(self, trial: Trial) -> None:
        """One that is not complete goes back in the queue. A worker's word on its settings is not taken."""
        own = self.trials[trial.trial_id]
        holders = [name for name, held in self.ongoing_trials.items() if held is own]
        if trial.status == TrialStatus.COMPLETED:
            own.status = trial.status
            super().end_trial(own)
            say(f"Trial {own.trial_id} scored {own.metrics.get_last_value(ACCURACY):.3f}")
        elif holders:
            self._retry_queue.append(own.trial_id)
            self.tuner_ids.discard(holders[0])
            del self.ongoing_trials[holders[0]]
        self.save()

    def completed(self) -> list[Trial]:
        """The best first."""
        done = [trial for trial in self.trials.values() if trial.status == TrialStatus.COMPLETED]
        return sorted(done, key=lambda trial: -trial.score)

    def save(self) -> None:
        trials = [trial.get_state() for trial in self.trials.values()]
        state = {"drawn": self._drawn, "oracle": self.get_state(), "trials": trials}
        write_json(self.file, {"settings": self.settings, **state})

    def reload(self) -> None:
        stored = read_json(self.file)
        if stored["settings"] != self.settings:
            raise HazewatchError(
                f"{self.file.parent} holds a search with other photos, settings or limits; give another --out"
            )
        self.trials = {state["trial_id"]: Trial.from_state(state) for state in stored["trials"]}
        self.set_state(stored["oracle"])
        self._drawn = stored["drawn"]
        self.ongoing_trials.clear()
        self._retry_queue = [name for name, t in self.trials.items() if t.status != TrialStatus.COMPLETED]
        say(f"Resuming after {len(self.completed())} trials")

    def _save_trial(self, trial: Trial) -> None:
        """They are saved with the rest."""

    def _random_values(self) -> Candidate | None:
        """Candidates are vetoed before they become trials, since a failed trial would stall its bracket."""
        while self._drawn < len(self._candidates):
            if time.monotonic() >= self.deadline:
                return None
            candidate = self._candidates[self._drawn]
            allowed = self.allows(self.space.recipe(candidate))
            self._drawn += 1
            if allowed:
                return dict(candidate)
        # With none left, repeats fill the brackets. They cost only the epochs that are new.
        tried = [self.space.candidate(trial.hyperparameters.values) for trial in self.trials.values()]
        return min(tried, key=tried.count, default=None)
