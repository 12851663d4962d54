"""One training, from a data folder to a finished run."""

import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

from hazewatch import __version__
from hazewatch.errors import HazewatchError
from hazewatch.model_file import HAZE_LABELS
from hazewatch_train.dataset.loading import Dataset, load_dataset
from hazewatch_train.dataset.starter import data_folder
from hazewatch_train.messages import say, start_keras
from hazewatch_train.recipe import Recipe
from hazewatch_train.runs import Run, run_for, scratch_near, write_json
from hazewatch_train.scores import classes_of, summarize


def train(recipe: Recipe, data: Path | None = None, out: Path | None = None) -> Run:
    """Train on `data`, or on the starter set. An interrupted run with the same settings is resumed."""
    if out:
        Run(out).check_free_for(recipe.fields())
    with data_folder(data) as folder:
        dataset = load_dataset(folder, recipe.size, recipe.seed, scratch_near(out))
    if recipe.weights == "shipped" and dataset.labels != HAZE_LABELS:
        say("The shipped weights were trained for haze. For other classes, --weights imagenet does better.")
    settings = {
        "hazewatch": __version__,
        "recipe_name": recipe.name,
        "recipe": recipe.fields(),
        "labels": dataset.labels,
        "starter": data is None,
        "data": str(data.resolve()) if data else None,
        "data_digest": dataset.digest,
    }
    run = Run(out) if out else run_for(settings)
    with run.locked():
        if run.started and not run.has_settings(settings):
            raise HazewatchError(f"{run.folder} holds a run on other photos; give another --out")
        if run.finished:
            say(f"{run.folder} is already finished.")
            return run
        write_json(run.settings_file, settings)
        write_json(run.splits_file, {name: _labels_by_photo(dataset, name) for name in dataset.splits})
        start_keras()
        try:
            _fit(run, recipe, dataset)
        except KeyboardInterrupt:
            say(f"Interrupted. The same command resumes {run.folder}.")
            raise
        finally:
            if (
                not run.history_file.exists()
            ):  # nothing to resume, so leave the folder free for other settings
                run.settings_file.unlink()
                run.splits_file.unlink()
                shutil.rmtree(run.checkpoints, ignore_errors=True)
    return run


def _fit(run: Run, recipe: Recipe, dataset: Dataset) -> None:
    from hazewatch_train.batches import predict
    from hazewatch_train.checkpoints import Checkpoints, best_epoch
    from hazewatch_train.curves import draw_curves
    from hazewatch_train.devices import find_devices
    from hazewatch_train.trainer import Trainer

    devices = find_devices()
    device = f"{devices.description} in {devices.policy(recipe.precision)}"
    say(f"Training {recipe.name} on {device}, into {run.folder}")
    started = time.monotonic()
    trainer = Trainer(recipe, dataset)
    setup_seconds = time.monotonic() - started
    checkpoints = Checkpoints(run, trainer.fitted)
    history = checkpoints.history
    done = int(history[-1]["epoch"]) if history else 0
    if history:
        checkpoints.restore(history[-1])
        say(f"Resuming after epoch {done}")
    elif trainer.starts_trained:  # if training only does harm, the start is what is kept
        checkpoints.record(0, trainer.validate())
    if done < recipe.epochs:
        trainer.fit([checkpoints], initial_epoch=done)

    best = best_epoch(history)
    checkpoints.restore(best)
    model = trainer.export()
    model.save(run.model_file)
    draw_curves(history, int(best["epoch"]), run.curves_file)
    predicted = classes_of(predict(model, dataset.test.images()))
    results = {
        "finished": datetime.now(UTC).isoformat(),
        "device": device,
        "parameters": model.count_params(),
        "epochs": recipe.epochs,
        "kept_epoch": int(best["epoch"]),
        "seconds": round(setup_seconds + sum(epoch["seconds"] for epoch in history), 1),
        "validation": {
            "images": len(dataset.validation.names),
            "balanced_accuracy": round(best["val_balanced_accuracy"], 4),
        },
        "test": summarize(dataset.test.classes, predicted, len(dataset.labels)),
    }
    write_json(run.results_file, results)
    shutil.rmtree(run.checkpoints)


def _labels_by_photo(dataset: Dataset, split_name: str) -> dict[str, str]:
    split = dataset.splits[split_name]
    return {name: dataset.labels[number] for name, number in zip(split.names, split.classes, strict=True)}
