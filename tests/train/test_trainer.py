import itertools
import json
import os
import subprocess
import sys

import keras
import numpy as np
import pytest

from hazewatch.errors import HazewatchError
from hazewatch.model_file import HAZE_LABELS, SHIPPED_WEIGHTS
from hazewatch_train import checkpoints
from hazewatch_train.batches import Batches, predict, training_batches
from hazewatch_train.dataset.loading import load_dataset
from hazewatch_train.networks import build_network
from hazewatch_train.recipe import load_recipe
from hazewatch_train.runs import Run, latest_run
from hazewatch_train.scores import balanced_accuracy, classes_of, clearly_worse
from hazewatch_train.trainer import Trainer
from hazewatch_train.training import train
from photo_sets import TINY, blotches, write_set


def tiny(*overrides):
    return load_recipe("small-cnn", [*TINY, *overrides])


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("photos"), {"red": 100, "blue": 30})


@pytest.mark.parametrize(
    ("name", "classes", "parameters"),
    [
        ("haze-cnn", 2, 3_453_121),
        ("augmented-cnn", 2, 3_453_121),
        ("small-cnn", 2, 506_017),
        ("three-block-cnn", 2, 40_165_409),
        ("lenet5", 10, 61_706 + 3),  # and the fixed weights that make grey
        ("alexnet", 1000, 62_378_344),
        ("vgg11", 1000, 132_863_336),
        ("vgg16", 1000, 138_357_544),
    ],
)
def test_networks_have_their_published_sizes(name, classes, parameters):
    with keras.StatelessScope(initialize_variables=False):
        assert build_network(load_recipe(name), tuple(map(str, range(classes)))).count_params() == parameters


def test_the_default_recipe_starts_as_the_shipped_model():
    recipe = load_recipe("haze")
    images = np.array([blotches(seed, side=recipe.size) for seed in range(2)], np.float32)
    shipped = keras.saving.load_model(SHIPPED_WEIGHTS, compile=False)
    assert np.allclose(build_network(recipe, HAZE_LABELS)(images), shipped(images), atol=0.01)


@pytest.mark.parametrize(
    ("name", "override", "message"),
    [
        ("haze-cnn", "size=16", "shrinks to nothing"),
        ("haze", "grey=true", "for colour"),
        ("haze", "blocks=12", "--weights imagenet"),
        ("lenet5", "normalization=missing.py:f", "there is none"),
    ],
)
def test_impossible_networks_are_explained(name, override, message):
    with pytest.raises(HazewatchError, match=message):
        build_network(load_recipe(name, [override]), HAZE_LABELS)


def test_classes_weigh_the_same_and_only_training_photos_are_augmented(photos):
    split = load_dataset(photos, 24).train
    inputs, targets, weights = Batches(split, 1000)[0]
    assert weights[targets[:, 0] == 0].sum() == pytest.approx(weights[targets[:, 0] == 1].sum())
    assert np.array_equal(inputs, list(split.images()))
    originals = {image.tobytes() for image in inputs}
    assert all(image.tobytes() in originals for image in next(training_batches(split, tiny()))[0])
    assert not any(
        image.tobytes() in originals for image in next(training_batches(split, tiny("zoom=0.3")))[0]
    )


def test_batches_can_start_at_any_step(photos):
    split, recipe = load_dataset(photos, 24).train, tiny("rotation=20")
    eighth = next(itertools.islice(training_batches(split, recipe), 7, None))
    assert np.array_equal(next(training_batches(split, recipe, 7))[0], eighth[0])


def test_a_run_resumes_exactly_and_keeps_its_best_epoch(photos, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    recipe = tiny("epochs=4", "shift=0.1", "schedule=cosine")
    whole = train(recipe, photos)

    def interrupt(self, epoch, logs=None):
        if epoch == 2:
            raise KeyboardInterrupt
        begin(self, epoch)

    begin = checkpoints.Checkpoints.on_epoch_begin
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints.Checkpoints, "on_epoch_begin", interrupt)
        train(recipe, photos)
    assert latest_run().folder == whole.folder
    resumed = train(recipe, photos)
    assert "Resuming after epoch 2" in capsys.readouterr().err
    assert latest_run().folder == resumed.folder != whole.folder
    assert [e["val_loss"] for e in resumed.history()] == pytest.approx(
        [e["val_loss"] for e in whole.history()], rel=1e-3
    )
    assert {path.name for path in resumed.folder.iterdir()} == {
        "settings.json",
        "splits.json",
        "history.csv",
        "curves.png",
        "model.keras",
        "results.json",
    }
    assert resumed.results()["test"]["balanced_accuracy"] > 0.9

    with pytest.raises(HazewatchError, match="another `shift`"):
        train(tiny("epochs=5"), photos, whole.folder)
    with pytest.raises(HazewatchError, match="other photos"):
        train(recipe, write_set(tmp_path / "other", {"red": 5, "blue": 5}), whole.folder)
    with whole.locked(), pytest.raises(HazewatchError, match="another training"):
        train(recipe, photos, whole.folder)


def test_a_folder_of_other_things_is_not_trained_into(photos):
    with pytest.raises(HazewatchError, match="not empty"):
        train(tiny(), photos, photos)


def test_a_start_that_training_only_harms_is_kept(photos, tmp_path):
    recipe = load_recipe("haze", ["size=32", "blocks=1", "epochs=1", "min_steps=5", "learning_rate=0.1"])
    run = train(recipe, photos, tmp_path / "run")
    start, _ = run.history()
    assert run.results()["kept_epoch"] == 0
    validation = load_dataset(photos, 32).validation
    predicted = classes_of(predict(keras.saving.load_model(run.model_file), validation.images()))
    assert balanced_accuracy(validation.classes, predicted) == pytest.approx(start["val_balanced_accuracy"])
    assert start["val_balanced_accuracy"] > 0.9


def test_a_frozen_body_is_computed_once_and_the_whole_model_learns(photos):
    dataset = load_dataset(photos, 24)
    trainer = Trainer(tiny("frozen=true", "epochs=6"), dataset)
    assert len(trainer.fitted.input_shape) == 2
    history = trainer.fit()
    predicted = classes_of(predict(trainer.export(), dataset.validation.images()))
    accuracy = balanced_accuracy(dataset.validation.classes, predicted)
    assert accuracy == pytest.approx(history["val_balanced_accuracy"][-1])
    assert accuracy > 0.9


def test_clearly_worse_needs_more_than_chance():
    truth = np.arange(200) % 2
    assert clearly_worse(truth, np.where(np.arange(200) < 20, 1 - truth, truth), truth)
    assert not clearly_worse(truth, np.where(np.arange(200) < 2, 1 - truth, truth), truth)
    assert not clearly_worse(truth[:4], np.array([1, 1, 0, 1]), truth[:4])


def train_after(setup, photos, out, **environment):
    arguments = ["train", "--data", str(photos), "--out", str(out), "--recipe", "small-cnn"]
    arguments += [f"--set={override}" for override in TINY]
    script = f"{setup}\nfrom hazewatch.cli import dispatch\ndispatch({arguments!r})"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(Run(out).results_file.read_text())["test"]["balanced_accuracy"] > 0.9
    return done.stderr


def test_training_runs_on_jax_without_tensorflow(photos, tmp_path):
    pytest.importorskip("jax")
    no_tensorflow = "import sys; sys.modules['tensorflow'] = None"
    assert "(JAX)" in train_after(no_tensorflow, photos, tmp_path / "run", KERAS_BACKEND="jax")
    assert keras.saving.load_model(tmp_path / "run/model.keras").output_shape == (None, 1)


def test_training_spreads_over_two_devices(photos, tmp_path):
    two_devices = (
        "from tensorflow import config as c\n"
        "c.set_visible_devices([], 'GPU')\n"
        "c.set_logical_device_configuration(c.list_physical_devices('CPU')[0], "
        "[c.LogicalDeviceConfiguration()] * 2)"
    )
    assert "CPU:0, CPU:1 (TensorFlow, mirrored)" in train_after(two_devices, photos, tmp_path / "run")
