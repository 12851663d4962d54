"""One search, from a data folder to the best recipe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hazewatch.atomic import replace_file
from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch.image_files import is_clutter
from hazewatch_train.dataset.loading import Dataset
from hazewatch_train.messages import say
from hazewatch_train.recipe import Recipe, write_recipe
from hazewatch_train.runs import Run
from hazewatch_train.tuning.addresses import Address
from hazewatch_train.tuning.cluster import join, serve
from hazewatch_train.tuning.oracle import ACCURACY, EPOCHS, LOSS, Oracle
from hazewatch_train.tuning.space import Space, digest
from hazewatch_train.tuning.trials import Worker

SEARCHES = Path("build/tuning")


class Search:
    def __init__(
        self, space: Space, photos: Path, dataset: Dataset, limits: dict[str, float | None], out: Path | None
    ) -> None:
        # Only what differs from the defaults, so that a field added later leaves the name as it is.
        plain = Recipe().fields()
        fields = {key: value for key, value in space.base.fields().items() if value != plain[key]}
        name = digest(fields, list(space.choices), dataset.labels, dataset.digest)
        self.space, self.settings = space, {"search": name, "limits": limits}
        self.folder = out or SEARCHES / f"{space.base.name}-{digest(self.settings)}"
        self.recipe_file, self.trials_file = self.folder / "tuned.toml", self.folder / "trials.csv"
        self._worker = Worker(space, name, photos, dataset, self.folder)

    def lead(self, allows: Callable[[Recipe], bool], deadline: float, address: Address | None) -> Oracle:
        """Run the trials here, or hand them to the workers that join `address`."""
        state = self.folder / "search.json"
        if not state.exists() and not all(is_clutter(path.name) for path in self.folder.glob("*")):
            raise HazewatchError(f"{self.folder} is not empty, and is not a search; give another --out")
        with Run(self.folder).locked():
            oracle = Oracle(self.space, self.settings, state, allows, deadline)
            oracle.save()
            say(f"Searching {', '.join(self.space.choices)} of {self.space.base.name}, in {self.folder}")
            try:
                if address:
                    serve(oracle, address)
                else:
                    self._worker.work(oracle, "local")
            except KeyboardInterrupt:
                say(f"Interrupted. The same command resumes {self.folder}.")
                raise
            finally:
                self._write(oracle)
        return oracle

    def follow(self, address: Address) -> None:
        join(self._worker, address)

    def rows(self, oracle: Oracle) -> list[list[Any]]:
        """A header, then the finished trials, best first."""
        return [["trial", *self.space.choices, "epochs", ACCURACY, LOSS]] + [
            [
                int(trial.trial_id),
                *self.space.candidate(trial.hyperparameters.values).values(),
                trial.hyperparameters.values[EPOCHS],
                *(f"{trial.metrics.get_last_value(name):.3f}" for name in (ACCURACY, LOSS)),
            ]
            for trial in oracle.completed()
        ]

    def _write(self, oracle: Oracle) -> None:
        if trials := oracle.completed():
            write_recipe(self.space.recipe(trials[0].hyperparameters.values), self.recipe_file)
            replace_file(self.trials_file, b"".join(map(csv_line, self.rows(oracle))))
