import csv
import io
import shutil

import keras
import numpy as np
import pytest

from hazewatch.cli import dispatch
from hazewatch.errors import HazewatchError
from hazewatch.images import read_image
from hazewatch.model import Model
from hazewatch.model_file import HAZE_LABELS, SHIPPED_MODEL, ModelInfo, pack_model, read_model_file
from hazewatch.runtime import open_interpreter
from hazewatch.starter import starter_photos
from hazewatch_convert import checked
from hazewatch_convert.quantize import to_flatbuffer
from hazewatch_train.networks import build_network
from hazewatch_train.recipe import load_recipe
from hazewatch_train.training import train
from photo_sets import TINTS, TINY, blotches, write_set

PICTURES = [blotches(seed, tint, side=24) for seed in range(8) for tint in TINTS.values()]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Three classes, trained in mixed precision."""
    folder = tmp_path_factory.mktemp("convert")
    write_set(folder / "photos", {"red": 40, "green 绿": 40, "blue": 40})
    recipe = load_recipe("small-cnn", [*TINY, "precision=mixed_float16", "epochs=4"])
    return train(recipe, folder / "photos", folder / "run")


def converted_logits(model, folder, precision="int8"):
    path = folder / "model.tflite"
    path.write_bytes(pack_model(to_flatbuffer(model, PICTURES, precision), ModelInfo(HAZE_LABELS, 0.5, {})))
    station = Model(path)
    return np.array([station.logits(picture) for picture in PICTURES])


def assert_agrees(logits, model):
    expected = np.asarray(model(np.array(PICTURES, np.float32)), np.float32)
    assert np.abs(logits - expected).max() < 0.1 * np.ptp(expected)


@pytest.mark.parametrize("precision", ["int8", "float16", "float32"])
def test_a_run_converts_and_judges_photos(run, tmp_path, capsys, precision):
    out = tmp_path / "new" / "model.tflite"
    assert dispatch(["convert", str(run.folder), "--out", str(out), "--precision", precision]) == 0
    assert f"{precision} (TFLite)" in capsys.readouterr().out
    model = Model(out)
    assert [model.judge(blotches(1000, tint)).label for tint in TINTS.values()] == ["red", "green 绿", "blue"]
    assert model.info.origin["starter"] is False
    assert model.info.origin["validation"]["images"] == 18
    assert str(run.folder.parent).encode() not in out.read_bytes()


def test_int8_is_integer_throughout_and_takes_pixels_as_they_are(run):
    interpreter = open_interpreter(to_flatbuffer(keras.saving.load_model(run.model_file), PICTURES))
    assert {t["dtype"] for t in interpreter.get_tensor_details()} == {np.uint8, np.int8, np.int32}
    assert interpreter.get_input_details()[0]["quantization"] == (1.0, 0)


def test_a_ruined_conversion_leaves_no_model_to_deploy(run, tmp_path, monkeypatch):
    def ruin(model, calibration, precision):
        model.set_weights([-weight for weight in model.get_weights()])
        return to_flatbuffer(model, calibration, precision)

    monkeypatch.setattr(checked, "to_flatbuffer", ruin)
    out = tmp_path / "model.tflite"
    out.write_bytes(b"an older model")
    with pytest.raises(HazewatchError, match="points of accuracy"):
        dispatch(["convert", str(run.folder), "--out", str(out)])
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "model.tflite.previous": b"an older model"
    }


@pytest.mark.parametrize(
    ("photos", "lost", "fails"), [(20, 2, False), (20, 3, True), (1000, 10, False), (1000, 11, True)]
)
def test_the_check_needs_both_a_point_and_three_photos(photos, lost, fails):
    truth = np.arange(photos) % 2
    after = np.where(np.arange(photos) < lost, 1 - truth, truth)
    assert bool(checked.find_fault(truth, truth, after)) == fails


@pytest.mark.parametrize(
    "overrides",
    [
        ["normalization=-1..1", "grey=true", "activation=tanh", "pooling=average"],
        ["normalization=imagenet", "filters=[[4,4]]", "strides=2", "padding=same", "pool_size=3"],
        ["normalization=dataset"],
        ["normalization=per-image"],
        ["normalization=own.py:centre"],
    ],
    ids=lambda overrides: overrides[0],
)
def test_normalization_travels_inside_the_file(tmp_path, monkeypatch, overrides):
    monkeypatch.chdir(tmp_path)
    own = tmp_path / "own.py"
    own.write_text("from keras import ops\ndef centre(x):\n    return ops.tanh((x - 100) / 64)\n")
    keras.utils.set_random_seed(0)
    build_network(load_recipe("small-cnn", TINY + overrides), HAZE_LABELS, PICTURES).save("model.keras")
    own.unlink()
    model = keras.saving.load_model("model.keras")
    assert_agrees(converted_logits(model, tmp_path), model)


def test_colours_are_normalized_a_row_at_a_time():
    model = build_network(load_recipe("small-cnn", [*TINY, "normalization=imagenet"]), HAZE_LABELS)
    tensors = open_interpreter(to_flatbuffer(model, PICTURES)).get_tensor_details()
    assert [tuple(tensor["shape"]) for tensor in tensors].count((model.input_shape[2], 3)) == 2


def test_a_model_still_in_mixed_precision_converts(tmp_path):
    keras.utils.set_random_seed(0)
    image = keras.Input((24, 24, 3))
    x = keras.layers.Rescaling(1 / 255, dtype="mixed_bfloat16")(image)
    x = keras.layers.Conv2D(4, 3, activation="relu", dtype="mixed_float16")(x)
    model = keras.Model(image, keras.layers.Dense(1)(keras.layers.GlobalAveragePooling2D()(x)))
    assert_agrees(converted_logits(model, tmp_path), model)


def test_moved_photos_can_be_pointed_to(run, tmp_path):
    copy = shutil.copytree(run.folder, tmp_path / "run")
    settings = copy / "settings.json"
    settings.write_bytes(settings.read_bytes().replace(b"/photos", b"/gone"))
    command = ["convert", str(copy), "--out", str(tmp_path / "model.tflite")]
    with pytest.raises(HazewatchError, match="--data"):
        dispatch(command)
    assert dispatch([*command, "--data", str(run.folder.parent / "photos")]) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no finished run"),
        (["."], "is not a run"),
        (["--out", "notes.txt"], "ends in .tflite"),
        (["--out", SHIPPED_MODEL], "never overwritten"),
    ],
)
def test_mistakes_get_one_line(hazewatch, tmp_path, arguments, message):
    done = hazewatch("convert", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr and done.stderr.count("\n") == 1


def test_with_no_arguments_the_starter_set_gives_a_marked_haze_model(hazewatch, tmp_path):
    trained = hazewatch("train", "--epochs", 1, "--set", "min_steps=5", cwd=tmp_path)
    converted = hazewatch("convert", cwd=tmp_path)
    for done in (trained, converted):
        assert done.returncode == 0, done.stderr
        assert "measure nothing" in done.stdout
    path = tmp_path / "build/model.tflite"
    info = read_model_file(path).info
    assert info.judges_haze and info.origin["starter"] is True
    assert info.origin["validation"]["shipped_balanced_accuracy"] > 0.5
    assert path.stat().st_size < 900_000
    judged = hazewatch("classify", "--model", path, starter_photos()[0]).stdout
    assert next(csv.DictReader(io.StringIO(judged)))["label"] == "clean"
    assert Model(path).judge(read_image(starter_photos()[0])).label == "clean"
