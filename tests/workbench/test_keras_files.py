import json
import shutil
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest
from scipy.special import softmax

from hazewatch.errors import HazewatchError
from hazewatch.model import Model
from hazewatch.photos import Classifier
from hazewatch_train.evaluation.scoring import open_scorer
from hazewatch_train.saved.options import Description

KERAS_2 = Path(__file__).parent / "keras2"
EXPECTED = dict(np.load(KERAS_2 / "expected.npz"))
TWO = Description(("a", "b"), "0..1")


def probabilities(path, given=Description(), images=EXPECTED["images"]):  # noqa: B008
    """The images already have the network's size."""
    return np.array(list(open_scorer("model", path, given._replace(resize="area")).probabilities(images)))


def edited(tmp_path, change, source=KERAS_2 / "sigmoid.h5"):
    path = Path(shutil.copy(source, tmp_path))
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        change(config)
        file.attrs["model_config"] = json.dumps(config)
    return path


def refusal(path, given=TWO):
    with pytest.raises(HazewatchError) as caught:
        open_scorer("model", path, given)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("sigmoid.h5", Description(("b", "a"), "0..1")),
        ("sigmoid.keras", TWO),
        ("frozen-base.h5", Description(("b", "a"), "caffe")),
        ("fine-tuned-mobilenet.h5", Description(("b", "c", "a"), "none")),
        ("fine-tuned-vgg.h5", Description(("a", "b", "c"), "none")),
        ("any-size.h5", Description(("c", "a", "b"), "-1..1", bgr=True, size=12)),
        ("grey.h5", Description(("a", "c", "b"), "0..1")),
        ("logits.h5", Description(("a", "b", "c"), "none")),
    ],
)
def test_a_keras_2_file_gives_what_keras_2_gave(name, given):
    theirs = softmax(EXPECTED[name], 1) if name == "logits.h5" else EXPECTED[name]
    theirs = np.hstack([1 - theirs, theirs]) if theirs.shape[1] == 1 else theirs
    assert probabilities(KERAS_2 / name, given) == pytest.approx(
        theirs[:, np.argsort(given.labels)], abs=1e-5
    )


def test_a_tutorials_model_gets_picked_pixels_as_it_did_in_training():
    scorer, images = open_scorer("model", KERAS_2 / "sigmoid.h5", TWO), EXPECTED["images"]
    # Only the middle pixel of each cell shows the picture, so averaging would give next to black.
    large = np.zeros((len(images), 252, 252, 3), np.uint8)
    large[:, 10::21, 10::21] = images
    second = np.array(list(scorer.probabilities(large)))[:, 1:]
    assert second == pytest.approx(EXPECTED["sigmoid.h5"], abs=1e-5)


def test_the_oldest_layout_opens_under_any_name(tmp_path):
    def as_in_2017(config):
        config["config"] = config["config"]["layers"][1:]
        config["config"][0]["config"]["kernel_initializer"] = {
            "class_name": "VarianceScaling",
            "config": {"dtype": "float32"},
        }

    path = edited(tmp_path, as_in_2017).rename(tmp_path / "模型.keras")
    assert probabilities(path, TWO)[:, 1:] == pytest.approx(EXPECTED["sigmoid.h5"], abs=1e-5)


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_keras_3_files_open_with_their_arithmetic(tmp_path, suffix):
    base = keras.Sequential(
        [keras.Input((12, 12, 3)), keras.layers.Conv2D(2, 3, activation=keras.layers.ReLU(6.0))]
    )
    image = keras.Input((12, 12, 3))
    x = base(keras.layers.RandomFlip()(keras.applications.mobilenet_v2.preprocess_input(image)))
    model = keras.Model(image, keras.layers.Dense(2, "softmax")(keras.layers.Flatten()(x)))
    model.save(tmp_path / f"model{suffix}")
    ours = probabilities(tmp_path / f"model{suffix}", Description(("a", "b"), "none"))
    assert ours == pytest.approx(
        np.asarray(model(EXPECTED["images"].astype(np.float32), training=False)), abs=1e-5
    )


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_a_lambda_is_refused_unrun(tmp_path, suffix):
    marker = str(tmp_path / "ran")
    touching = keras.layers.Lambda(lambda x, path: (Path(path).touch(), x)[1], arguments={"path": marker})
    model = keras.Sequential([keras.Input((4, 4, 3)), keras.Sequential([touching]), keras.layers.Flatten()])
    model.save(tmp_path / f"model{suffix}")
    Path(marker).unlink()
    assert "'Lambda'" in refusal(tmp_path / f"model{suffix}")
    assert not Path(marker).exists()


@pytest.mark.parametrize(
    ("layer", "settings", "cause"),
    [
        ({"class_name": "TFSMLayer"}, {}, "'TFSMLayer'"),
        ({"class_name": "StringLookup"}, {}, "'StringLookup'"),
        ({"class_name": "MyBlock", "module": "my_layers"}, {}, "'MyBlock'"),
        ({}, {"activation": "my_swish"}, "my_swish"),
        ({}, {"filters": {"class_name": "function", "module": "builtins", "config": "print"}}, "'function'"),
        ({}, {"filters": 10**9}, "too large"),
        ({}, {"filters": 5}, "damaged"),
    ],
)
def test_anything_but_picture_layers_is_refused(tmp_path, layer, settings, cause):
    def change(config):
        config["config"]["layers"][1].update(layer)
        config["config"]["layers"][1]["config"].update(settings)

    assert cause in refusal(edited(tmp_path, change))


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("kind", ["link", "external", "virtual"])
def test_hdf5_that_names_other_files_is_refused(tmp_path, kind, zipped):
    path, other = Path(shutil.copy(KERAS_2 / "sigmoid.h5", tmp_path)), str(tmp_path / "other")
    with h5py.File(path, "r+") as file:
        name = "model_weights/dense/dense/bias:0"
        del file[name]
        if kind == "link":
            file[name] = h5py.ExternalLink(other, "bias")
        elif kind == "external":
            file.create_dataset(name, (1,), "f4", external=[(other, 0, 4)])
        else:
            layout = h5py.VirtualLayout((1,), "f4")
            layout[:] = h5py.VirtualSource(other, "bias", (1,))
            file.create_virtual_dataset(name, layout)
    if zipped:
        with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
            archive.write(path, "model.weights.h5")
    assert "could read other files" in refusal(tmp_path / "model.keras" if zipped else path)


def test_mistakes_name_their_cause(tmp_path):
    whole = KERAS_2 / "sigmoid.h5"
    assert "--scaling" in refusal(whole, Description(("a", "b")))
    assert "--labels names 3" in refusal(whole, Description(("a", "b", "c"), "0..1"))
    assert "--size" in refusal(KERAS_2 / "any-size.h5")
    for ending, cause in (("softmax", "always gives 1"), ("tanh", "ends in tanh")):
        path = edited(tmp_path, lambda c, e=ending: c["config"]["layers"][-1]["config"].update(activation=e))
        assert cause in refusal(path)
    with h5py.File(path, "r+") as file:
        del file.attrs["model_config"]
    assert "weights but no network" in refusal(path)
    for content in (
        b"",
        b"hello",
        whole.read_bytes()[:5000],
        (KERAS_2 / "sigmoid.keras").read_bytes()[:5000],
    ):
        path.write_bytes(content)
        assert "damaged" in refusal(path) or "not a model" in refusal(path)


def test_a_tutorial_model_becomes_a_haze_model(command, tutorial_h5, red_is_hazy, tmp_path):
    out = tmp_path / "station.tflite"
    arguments = (
        "convert",
        tutorial_h5,
        "--data",
        red_is_hazy,
        "--scaling",
        "1/255",
        "--out",
        out,
        "--labels",
    )
    with pytest.raises(HazewatchError, match="worse than chance"):
        command(*arguments, "clean,hazy")
    assert not out.exists()
    command(*arguments, "Fog, clear")
    assert Model(out).info.judges_haze
    for folder, label in (("Fog", "hazy"), ("clear", "clean")):
        assert {v.label for v in Classifier(out).classify_many((red_is_hazy / folder).iterdir())} == {label}


def test_a_run_saved_as_h5_stands_alone(command, chinese_run, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), np.uint8)
    ours = probabilities(chinese_run / "model.keras", images=images)
    command("convert", chinese_run, "--out", "elsewhere/copy.h5")
    assert open_scorer("copy", tmp_path / "elsewhere/copy.h5", Description()).labels == (
        "红色",
        "绿色",
        "蓝色 $_$",
    )
    assert probabilities(tmp_path / "elsewhere/copy.h5", images=images) == pytest.approx(ours, abs=1e-5)
    plain = keras.saving.load_model(chinese_run / "model.h5", compile=False)
    assert np.asarray(plain(images.astype(np.float32))) == pytest.approx(ours, abs=1e-5)
